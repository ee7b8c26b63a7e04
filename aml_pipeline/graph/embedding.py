"""Fitted node vectors, and the model columns made of them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

DIMENSIONS = 64
_VECTOR_COLUMNS = [f"dimension_{index:02d}" for index in range(DIMENSIONS)]
_FILE_NAME = "embedding.parquet"


def column_families() -> dict[str, str]:
    """The columns of `Embedding.pair_columns`, in order, each with its family."""
    families = ("sender_bank_embedding", "recipient_bank_embedding", "bank_embedding_product")
    vectors = {f"{family}_{index:02d}": family for family in families for index in range(DIMENSIONS)}
    return vectors | {"sender_bank_unseen": "bank_unseen", "recipient_bank_unseen": "bank_unseen"}


def _keys_of(names: Iterable[str]) -> np.ndarray:
    digests = (hashlib.blake2b(name.encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(b"".join(digests), dtype="<i8")


@dataclass(frozen=True, eq=False)
class Embedding:
    """A vector for each node. It ships inside the model, so it holds hashes of names and no name."""

    keys: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, names: Iterable[str], vectors: np.ndarray) -> Self:
        keys = _keys_of(names)
        # In the order of the hashes, so that a row's position says nothing about its name.
        order = np.argsort(keys)
        return cls(keys[order], vectors[order].astype(np.float32, copy=False))

    @classmethod
    def empty(cls) -> Self:
        return cls.of([], np.empty((0, DIMENSIONS)))

    def __len__(self) -> int:
        return len(self.keys)

    def lookup(self, names: Iterable[str | None]) -> tuple[np.ndarray, np.ndarray]:
        """A vector for each name, and whether it is unseen. Unseen and null names get zeros."""
        codes, distinct = pd.factorize(names if isinstance(names, pd.Series) else pd.Series(list(names)))
        rows = pd.Index(self.keys).get_indexer(_keys_of(distinct))
        # One entry more than there are names: a null has the code -1.
        seen = np.append(rows >= 0, False)
        vectors = np.zeros((len(seen), DIMENSIONS), np.float32)
        vectors[seen] = self.vectors[rows[rows >= 0]]
        return vectors[codes], ~seen[codes]

    def pair_columns(self, senders: Iterable[str | None], recipients: Iterable[str | None]) -> pd.DataFrame:
        """Both vectors, their product and two unseen flags. A Series of senders lends its index."""
        sender, sender_unseen = self.lookup(senders)
        recipient, recipient_unseen = self.lookup(recipients)
        return pd.DataFrame(
            np.column_stack([sender, recipient, sender * recipient, sender_unseen, recipient_unseen]),
            columns=list(column_families()),
            index=senders.index if isinstance(senders, pd.Series) else None,
            copy=False,
        )

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.vectors, columns=_VECTOR_COLUMNS)
        frame.insert(0, "name_hash", self.keys)
        return frame

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        return cls(frame["name_hash"].to_numpy(np.int64), frame[_VECTOR_COLUMNS].to_numpy(np.float32))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.to_frame().to_parquet(folder / _FILE_NAME, index=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.from_frame(pd.read_parquet(folder / _FILE_NAME))
