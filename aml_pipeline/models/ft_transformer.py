"""FT-Transformer, with focal loss."""

from typing import Any, ClassVar

import torch
from rtdl_revisiting_models import FTTransformerBackbone
from torch.nn.functional import binary_cross_entropy_with_logits

from aml_pipeline.models.encoding import Encoder
from aml_pipeline.models.network import CategoryVectors, Network

FOCAL_GAMMA = 2


def focal_loss(logits: torch.Tensor, label: torch.Tensor) -> torch.Tensor:
    """Each row's cross-entropy, scaled down by how well the row is already classified."""
    entropy = binary_cross_entropy_with_logits(logits, label, reduction="none")
    return (1 - torch.exp(-entropy)) ** FOCAL_GAMMA * entropy


class _Module(torch.nn.Module):
    def __init__(self, encoder: Encoder, shape: dict[str, Any]) -> None:
        super().__init__()
        width = shape["width"]

        def vectors(*size: int) -> torch.nn.Parameter:
            return torch.nn.Parameter(torch.empty(*size, width).uniform_(-(width**-0.5), width**-0.5))

        self.summary = vectors(1, 1)
        self.identity = vectors(len(encoder.columns))
        self.slope = vectors(len(encoder.numeric))
        self.when_missing = vectors(len(encoder.numeric))
        self.bend = torch.nn.Parameter(torch.empty(len(encoder.numeric), width).uniform_(-1.7, 1.7))
        self.categories = CategoryVectors(encoder.cardinalities, width)
        self.backbone = FTTransformerBackbone(
            d_out=1,
            n_blocks=shape["layers"],
            d_block=width,
            attention_n_heads=shape["heads"],
            attention_dropout=0.0,
            ffn_d_hidden_multiplier=4 / 3,
            ffn_dropout=0.0,
            residual_dropout=0.0,
        )

    def forward(self, numbers: torch.Tensor, missing: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        # Each dimension of a token sets in at a value of its own, so that a token can express a threshold.
        numeric = (
            2 * torch.relu(numbers[..., None] - self.bend) * self.slope
            + missing[..., None] * self.when_missing
        )
        tokens = torch.cat([numeric, self.categories(codes)], dim=1) + self.identity
        return self.backbone(torch.cat([self.summary.expand(len(tokens), 1, -1), tokens], dim=1))[:, 0]


class FTTransformer(Network):
    default: ClassVar = {
        "columns": 24,
        "width": 16,
        "layers": 1,
        "heads": 4,
        "epochs": 10,
        "epoch_rows": 6000,
        "negatives_per_positive": 30,
        "noise": 0.15,
        "batch": 256,
        "learning_rate": 0.02,
        "weight_decay": 0.01,
    }
    paper: ClassVar = {
        "columns": 32,
        "width": 32,
        "layers": 3,
        "heads": 8,
        "epochs": 8,
        "patience": 3,
        "noise": 0.0,
        "batch": 512,
        "learning_rate": 0.001,
        "weight_decay": 1e-5,
    }
    departures = (
        "Its tokens are the 32 strongest columns: with one for every column, a CPU epoch takes hours.",
        "The width (32), the optimiser and the epochs (at most 8, with a patience of 3) are not published.",
    )

    def _build(self) -> torch.nn.Module:
        return _Module(self.encoder, self.shape)

    def _loss(self, logits: torch.Tensor, label: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return (weight * focal_loss(logits, label)).mean()
