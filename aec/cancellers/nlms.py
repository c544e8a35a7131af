"""The textbook baseline: normalised least mean squares, per bin. Double talk upsets it."""

from dataclasses import dataclass

import numpy as np

from aec import fourier
from aec.cancellers.partitioned import (
    PARTITION_BLOCKS,
    Filter,
    PartitionedCanceller,
    Spectra,
    descend,
    past,
)
from aec.compiled import Floats, bind, f32, kernel, pack, step, zeros
from aec.vector import clear

STEP = f32(0.8)
PRIOR_DECAY = 0.6  # of the step from one partition to the next, as a room's echo decays
LEVEL_MEMORY = f32(0.98)
REGULARISATION = f32(0.1)  # of a bin's usual power: the step fades where the far end does
FLOOR_SHARE = f32(1e-4)  # of the mean over all bins


@dataclass
class Normaliser:
    prior: Floats
    error: Floats  # E
    power: Floats  # sum_k prior |X|^2
    usual: Floats  # its slow average
    gain: Floats


def make_normaliser(partitions: int, bins: int) -> Normaliser:
    prior = (PRIOR_DECAY ** (np.arange(partitions) * min(1, 10 / partitions))).astype(np.float32)
    return pack(Normaliser(prior, zeros(2, bins), zeros(bins), zeros(bins), zeros(bins)))


@step
def normalised_update(
    state: Normaliser, fir: Filter, inputs: Spectra, spacing: int, error: Floats, mu: float
) -> None:
    """W += mu conj(X) E / sum_k |X|^2, with partition k's X lying `spacing` k back in `inputs`."""
    power, usual, gain, channels = state.power, state.usual, state.gain, fir.weights.shape[1]
    fourier.forward(fir.plan, error, state.error)
    clear(power)
    for k in range(len(state.prior)):
        prior = state.prior[k]
        for channel in range(channels):
            x = past(inputs, k * spacing, channel)
            for f in range(fir.bins_used[k]):
                power[f] += prior * (x[0, f] ** 2 + x[1, f] ** 2)
    total = f32(0)
    for f in range(len(power)):
        usual[f] = LEVEL_MEMORY * usual[f] + (f32(1) - LEVEL_MEMORY) * power[f] + f32(1e-10)
        total += usual[f]
    floor = FLOOR_SHARE * total / f32(len(power))
    for f in range(len(power)):
        power[f] = f32(mu) / (power[f] + REGULARISATION * usual[f] + floor)
    for k in range(len(state.prior)):
        prior = state.prior[k]
        for f in range(fir.bins_used[k]):
            gain[f] = prior * power[f]
        for channel in range(channels):
            descend(fir, k, channel, past(inputs, k * spacing, channel), state.error, gain)


@kernel
def _adapt(state: Normaliser, fir: Filter) -> None:
    normalised_update(state, fir, fir.spectra, PARTITION_BLOCKS, fir.error, STEP)


class Nlms(PartitionedCanceller):
    def __init__(self, *, rate: int, block_size: int, far_channels: int, tail_ms: float) -> None:
        super().__init__(
            rate=rate, block_size=block_size, far_channels=far_channels, tail_ms=tail_ms
        )
        self._adapt = bind(
            _adapt, make_normaliser(len(self._weights), self._size + 1), self._filter
        )
