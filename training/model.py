"""The suppressor's network in PyTorch, and its export for aec/suppressor/network.py."""

import numpy as np
import torch
from torch import Tensor, nn

from aec.suppressor.bands import BANDS
from aec.suppressor.features import BAND_FEATURES, FEATURES
from aec.suppressor.network import CONTEXTS, OUTPUTS

UNITS = 128
LOCAL_UNITS = 10


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Linear(FEATURES, UNITS)
        self.grus = nn.GRU(UNITS, UNITS, 2)
        self.decoder = nn.Linear(UNITS, (OUTPUTS + CONTEXTS) * BANDS)
        self.local = nn.Linear(BAND_FEATURES + CONTEXTS, LOCAL_UNITS)
        self.local_outputs = nn.Parameter(0.3 * torch.randn(OUTPUTS, LOCAL_UNITS))
        with torch.no_grad():  # start with memories of 20 ms to 1.5 s
            for biases in (self.grus.bias_hh_l0, self.grus.bias_hh_l1):
                biases[UNITS : 2 * UNITS] = -1 + 6 * torch.linspace(0, 1, UNITS) ** 2

    def forward(self, features: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (OUTPUTS, time, lanes, BANDS) for (time, lanes, FEATURES), and the new state."""
        hidden, state = self.grus(self.encoder(features).clamp(0, 8), state)
        context = self.decoder(hidden).flatten(0, 1)
        own = features.flatten(0, 1)[:, : BAND_FEATURES * BANDS]
        inputs = torch.cat([own, context[:, OUTPUTS * BANDS :]], 1).unflatten(1, (-1, BANDS))
        inputs = inputs.transpose(0, 1).flatten(1)  # one long row per input multiplies fastest
        units = torch.addmm(self.local.bias[:, None], self.local.weight, inputs).relu_()
        direct = context.unflatten(1, (-1, BANDS))[:, :OUTPUTS].transpose(0, 1)
        logits = (self.local_outputs @ units).view(OUTPUTS, -1, BANDS) + direct
        return logits.unflatten(1, features.shape[:2]), state

    def export(self) -> dict[str, np.ndarray]:
        values = {name: value.numpy().copy() for name, value in self.state_dict().items()}
        layers = {name: (f"{name}.weight", f"{name}.bias") for name in ("encoder", "decoder")}
        for index, gru in enumerate(("first", "second")):
            for source, tag in (("input", "ih"), ("state", "hh")):
                layers[f"{gru}.{source}"] = (
                    f"grus.weight_{tag}_l{index}",
                    f"grus.bias_{tag}_l{index}",
                )
        weights = {
            "local.weights": values["local.weight"],
            "local.biases": values["local.bias"],
            "local.outputs": values["local_outputs"],
        }
        for name, (matrix, biases) in layers.items():
            scales = abs(values[matrix]).max(axis=1) / np.float32(127)
            weights[f"{name}.weights"] = np.rint(values[matrix] / scales[:, None]).astype(np.int8)
            weights[f"{name}.scales"], weights[f"{name}.biases"] = scales, values[biases]
        return weights
