"""TabNet. The library's network runs under our training loop, since its own skips small data."""

from typing import Any, ClassVar

import torch
from pytorch_tabnet.tab_network import TabNetNoEmbeddings
from torch.nn.functional import binary_cross_entropy_with_logits

from aml_pipeline.models.encoding import Encoder
from aml_pipeline.models.network import CategoryVectors, Network

CATEGORY_WIDTH = 2


class _Module(torch.nn.Module):
    def __init__(self, encoder: Encoder, shape: dict[str, Any]) -> None:
        super().__init__()
        self.categories = CategoryVectors(encoder.cardinalities, CATEGORY_WIDTH)
        self.when_missing = torch.nn.Parameter(torch.zeros(len(encoder.numeric)))
        self.tabnet = TabNetNoEmbeddings(
            len(encoder.numeric) + CATEGORY_WIDTH * len(encoder.categories),
            output_dim=1,
            n_d=shape["width"],
            n_a=shape["width"],
            n_steps=shape["steps"],
            n_independent=shape["layers"],
            n_shared=shape["layers"],
            virtual_batch_size=shape["batch"],
        )
        # The library keeps this as a plain attribute, which would not follow the module to a device.
        groups = vars(self.tabnet.encoder).pop("group_attention_matrix")
        self.tabnet.encoder.register_buffer("group_attention_matrix", groups, persistent=False)
        # Its running statistics would lag behind a training of a few hundred steps.
        for layer in self.modules():
            if isinstance(layer, torch.nn.BatchNorm1d):
                layer.momentum = 0.1

    def forward(self, numbers: torch.Tensor, missing: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        inputs = torch.cat([numbers + missing * self.when_missing, self.categories(codes).flatten(1)], dim=1)
        logits, _ = self.tabnet(inputs)
        return logits[:, 0]


class TabNet(Network):
    default: ClassVar = {
        "columns": 32,
        "width": 32,
        "steps": 1,
        "layers": 1,
        "epochs": 12,
        "epoch_rows": 6000,
        "negatives_per_positive": 30,
        "noise": 0.25,
        "batch": 384,
        "learning_rate": 0.03,
        "weight_decay": 0.1,
    }
    paper: ClassVar = {
        "columns": None,
        "width": 32,
        "steps": 3,
        "layers": 2,
        "epochs": 30,
        "patience": 5,
        "noise": 0.0,
        "batch": 1024,
        "learning_rate": 0.02,
        "weight_decay": 0.0,
    }
    departures = ("The optimiser and the epochs (at most 30, with a patience of 5) are not published.",)

    def _build(self) -> torch.nn.Module:
        return _Module(self.encoder, self.shape)

    def _loss(self, logits: torch.Tensor, label: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return binary_cross_entropy_with_logits(logits, label, weight)
