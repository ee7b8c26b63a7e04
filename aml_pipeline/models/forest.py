"""What scikit-learn's two forests share: their file, which is not a pickle."""

from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED

from aml_pipeline.models.base import Model


class Forest(Model):
    forest: Any

    def _save(self, folder: Path) -> None:
        import skops.io

        skops.io.dump(self.forest, folder / "forest.skops", compression=ZIP_DEFLATED)

    def _load(self, folder: Path) -> None:
        import skops.io

        self.forest = skops.io.load(folder / "forest.skops", trusted=["sklearn.tree._tree.Tree"])
