"""What the two networks share: their inputs, training loop, scoring and files."""

import copy
import json
import math
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch

from aml_pipeline.evaluation.metrics import pr_auc
from aml_pipeline.models.base import Model
from aml_pipeline.models.columns import strongest_columns
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.options import FitOptions
from aml_pipeline.models.scaling import Scaler
from aml_pipeline.store.files import write_json

SCORING_BATCH = 256
MARGIN_DECIMALS = 5


class Network(Model):
    """A family gives its shapes, module and loss. The module maps (numbers, missing, codes) to logits.

    Keys of a shape that are read here: `columns` (how many of the strongest; None for all), `epochs`,
    `batch`, `learning_rate`, `weight_decay`, `noise`, and then `negatives_per_positive` and `epoch_rows`
    in the default recipe, `patience` in the paper's.
    """

    refits = False
    default: ClassVar[dict[str, Any]]
    paper: ClassVar[dict[str, Any]]

    @abstractmethod
    def _build(self) -> torch.nn.Module: ...

    @abstractmethod
    def _loss(self, logits: torch.Tensor, label: torch.Tensor, weight: torch.Tensor) -> torch.Tensor: ...

    @classmethod
    def _shape(cls, options: FitOptions) -> dict[str, Any]:
        return {**(cls.paper if options.as_published else cls.default), **options.overrides}

    @classmethod
    def _choose_columns(cls, train: Dataset, options: FitOptions) -> list[str]:
        count = cls._shape(options)["columns"]
        return strongest_columns(train, count, options) if count else list(train.features)

    def _fit(self, train: Dataset, validation: Dataset | None, options: FitOptions) -> None:
        self.shape = self._shape(options)
        self.rounds = options.epochs(default=self.shape["epochs"], paper=self.shape["epochs"])
        matrix = self.encoder.matrix(train.features)
        numbers = matrix[:, : len(self.encoder.numeric)]
        self.scaler = (
            Scaler.standard(numbers) if options.as_published else Scaler.by_rank(numbers, train.label)
        )
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        with _torch_threads(options.threads), torch.random.fork_rng():
            torch.manual_seed(options.seed)
            self.module = self._build().to(device)
            epochs = self._train(matrix, train, options, device)
            if validation is not None and options.as_published:
                self._stop_early(epochs, validation)
            else:
                for _ in epochs:
                    pass
        self._freeze(self.module)

    def _train(
        self, matrix: np.ndarray, train: Dataset, options: FitOptions, device: torch.device
    ) -> Iterator[int]:
        """Trains an epoch at a time, and yields how many are done."""
        module, shape, random = self.module, self.shape, np.random.default_rng(options.seed)
        inputs = [tensor.to(device) for tensor in self._inputs(matrix)]
        label = torch.tensor(train.label, dtype=torch.float32, device=device)
        positives, negatives = np.flatnonzero(train.label), np.flatnonzero(~train.label)
        if options.as_published:
            drawn, positive_weight = (len(positives), len(negatives)), train.imbalance
        else:
            # Most negatives teach nothing, so each epoch draws a few of them afresh.
            rows = min(len(train), shape["epoch_rows"])
            drawn_positives = math.ceil(rows / (1 + shape["negatives_per_positive"]))
            drawn, positive_weight = (drawn_positives, max(1, rows - drawn_positives)), 1.0
        # The module learns how a row departs from the prior. TabNet has no bias of its own to hold it.
        prior = math.log(drawn[0] * positive_weight / drawn[1])
        self.offset = train.base_log_odds
        weight = 1 + label * (positive_weight - 1)
        batches = math.ceil(sum(drawn) / shape["batch"])
        optimizer = torch.optim.AdamW(
            module.parameters(), shape["learning_rate"], weight_decay=shape["weight_decay"], fused=True
        )
        steps = self.rounds * batches
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (0.1 * steps + 1), 1 - step / steps)
        )
        for epoch in range(self.rounds):
            module.train()
            pools = zip((positives, negatives), drawn, strict=True)
            order = np.concatenate([np.resize(random.permutation(pool), count) for pool, count in pools])
            # Batches of near-equal size, as batch normalisation fails on a last batch of one row.
            for batch in torch.from_numpy(random.permutation(order)).to(device).tensor_split(batches):
                optimizer.zero_grad()
                numbers, missing, codes = (tensor[batch] for tensor in inputs)
                # Blurred, so that a few hundred positives cannot be learnt by heart.
                numbers = numbers + shape["noise"] * torch.randn_like(numbers)
                logits = prior + module(numbers, missing, codes)
                self._loss(logits, label[batch], weight[batch]).backward()
                optimizer.step()
                schedule.step()
            yield epoch + 1

    def _stop_early(self, epochs: Iterator[int], validation: Dataset) -> None:
        """Keeps the epoch with the best validation PR-AUC."""
        training, best, best_epoch, best_module = self.module, -1.0, 0, self.module
        for epoch in epochs:
            self._freeze(copy.deepcopy(training))
            quality = pr_auc(validation.label, self.margin(validation.features), validation.weight) or 0.0
            if quality > best:
                best, best_epoch, best_module = quality, epoch, self.module
            self.module = training
            if epoch - best_epoch >= self.shape["patience"]:
                break
        self.module, self.rounds = best_module, best_epoch

    def _freeze(self, module: torch.nn.Module) -> None:
        self.module = module.to("cpu", torch.float64).eval()

    def _inputs(self, matrix: np.ndarray) -> tuple[torch.Tensor, ...]:
        numbers, codes = np.hsplit(matrix, [len(self.encoder.numeric)])
        arrays = (self.scaler.transform(numbers), np.isnan(numbers), codes.astype(np.int64))
        return tuple(torch.from_numpy(np.ascontiguousarray(array)) for array in arrays)

    def _margin(self, matrix: np.ndarray) -> np.ndarray:
        # Matrix kernels order their sums by the batch's shape, a row's place in it and the threads.
        # Double precision keeps that noise ten digits below the last one that is kept.
        numbers, missing, codes = self._inputs(matrix)
        batches = zip(
            *(part.split(SCORING_BATCH) for part in (numbers.double(), missing, codes)), strict=True
        )
        with _torch_threads(self.threads), torch.inference_mode():
            return torch.cat([self.module(*batch) for batch in batches]).numpy().round(MARGIN_DECIMALS)

    def _save(self, folder: Path) -> None:
        write_json(folder / "network.json", {"shape": self.shape, "scaler": asdict(self.scaler)})
        weights: dict[str, Any] = {name: tensor.numpy() for name, tensor in self.module.state_dict().items()}
        np.savez_compressed(folder / "weights.npz", **weights)

    def _load(self, folder: Path) -> None:
        state = json.loads((folder / "network.json").read_text(encoding="utf-8"))
        self.shape, self.scaler = state["shape"], Scaler(**state["scaler"])
        self._freeze(self._build())
        with np.load(folder / "weights.npz") as weights:
            self.module.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})


class CategoryVectors(torch.nn.Module):
    """A learnt vector for each category of each column, from one table."""

    first_rows: torch.Tensor

    def __init__(self, cardinalities: list[int], width: int) -> None:
        super().__init__()
        self.table = torch.nn.Embedding(sum(cardinalities), width)
        # Small, so that a category which training never drew says next to nothing.
        torch.nn.init.normal_(self.table.weight, std=0.02)
        self.register_buffer("first_rows", torch.tensor([0, *cardinalities]).cumsum(0)[:-1], persistent=False)

    def forward(self, codes: torch.Tensor) -> torch.Tensor:
        return self.table(codes + self.first_rows)


@contextmanager
def _torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
