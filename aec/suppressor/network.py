"""The network that turns a frame's features into two logits per band. See docs/suppressor.md.

A dense layer and two GRUs see all bands at once and give each band a context. A tiny layer, shared
by all bands, then joins that context with the band's own features.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from aec.compiled import Floats, f32, pack, step, zeros
from aec.suppressor.bands import BANDS
from aec.suppressor.dense import Dense, apply, make_dense
from aec.suppressor.features import BAND_FEATURES
from aec.vector import copy, exp

OUTPUTS = 2
GAIN, BACKGROUND_SHARE = range(OUTPUTS)
CONTEXTS = 2  # the decoder gives each band a part of each output, and these for the shared layer


@dataclass
class Gru:
    from_input: Dense  # reset, update and candidate, in that order
    from_state: Dense
    state: Floats


@dataclass
class Network:
    encoder: Dense
    first: Gru
    second: Gru
    decoder: Dense
    local_weights: Floats  # (units, BAND_FEATURES + CONTEXTS)
    local_biases: Floats
    local_outputs: Floats  # (OUTPUTS, units)


@cache
def shipped_weights() -> dict[str, np.ndarray]:
    with (files("aec.suppressor") / "weights.npz").open("rb") as file:
        return dict(np.load(file))


def make_network(weights: Mapping[str, np.ndarray]) -> Network:
    def dense(name: str) -> Dense:
        return make_dense(*(weights[f"{name}.{part}"] for part in ("weights", "scales", "biases")))

    def gru(name: str) -> Gru:
        size = weights[f"{name}.state.weights"].shape[1]
        return pack(Gru(dense(f"{name}.input"), dense(f"{name}.state"), zeros(size)))

    local = weights["local.weights"], weights["local.biases"], weights["local.outputs"]
    layers = dense("encoder"), gru("first"), gru("second"), dense("decoder")
    return pack(Network(*layers, *local))


@step
def sigmoid(x: float) -> float:
    return f32(1) / (f32(1) + exp(-x))


@step
def _recur(gru: Gru, values: Floats) -> Floats:
    state = gru.state
    x = apply(gru.from_input, values).reshape(3, -1)
    h = apply(gru.from_state, state).reshape(3, -1)
    for i in range(len(state)):
        reset, update = sigmoid(x[0, i] + h[0, i]), sigmoid(x[1, i] + h[1, i])
        candidate = f32(2) * sigmoid(f32(2) * (x[2, i] + reset * h[2, i])) - f32(1)
        state[i] = candidate + update * (state[i] - candidate)
    return state


@step
def infer(network: Network, features: Floats, logits: Floats) -> None:
    encoded = apply(network.encoder, features)
    for i in range(len(encoded)):
        encoded[i] = max(encoded[i], f32(0))
    context = apply(network.decoder, _recur(network.second, _recur(network.first, encoded)))
    copy(context[: OUTPUTS * BANDS], logits.reshape(-1))
    weights, outputs = network.local_weights, network.local_outputs
    for unit in range(len(weights)):
        bias = network.local_biases[unit]
        for b in range(BANDS):
            total = bias
            for i in range(BAND_FEATURES):
                total += weights[unit, i] * features[i * BANDS + b]
            for i in range(CONTEXTS):
                total += weights[unit, BAND_FEATURES + i] * context[(OUTPUTS + i) * BANDS + b]
            for i in range(OUTPUTS):
                logits[i, b] += outputs[i, unit] * max(total, f32(0))
