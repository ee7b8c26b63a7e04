"""Where issued scores lie. A batch is written once and never changed."""

from pathlib import Path

from aml_pipeline.home import Home


def batch_path(home: Home, month: str, batch: int) -> Path:
    return home.store / "issued_scores" / month / f"{batch:05d}.parquet"


def batches(home: Home, month: str = "*") -> list[Path]:
    return sorted((home.store / "issued_scores").glob(f"{month}/*.parquet"))
