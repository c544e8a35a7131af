"""The density-transform filter at room scale. See docs/density.md.

Far end and error are each mapped, through their rank among recent samples, to a normal law of the
same scale. The plain far end is filtered; the two transformed signals drive the update.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from aec.cancellers.nlms import Normaliser, make_normaliser, normalised_update
from aec.cancellers.partitioned import (
    ADAPT_BLOCKS,
    PARTITION_BLOCKS,
    Filter,
    PartitionedCanceller,
    Spectra,
    append,
    make_spectra,
    transform,
)
from aec.compiled import Floats, bind, f32, kernel, pack, step, zeros
from aec.vector import dot, log

STEP = 1.0
CELLS_PER_NEPER = f32(3)  # ranks are counted in cells of 2.9 dB and interpolated within them
CELLS = 96
LOWEST_LOG = f32(-20)  # of a magnitude
QUANTILES = 512
FAR_MEMORY = f32(0.1)  # per update
ERROR_MEMORY = f32(0.1)
SHARE_MEMORY = 0.5
LEAK_RISE = 1.01
LEAK_FALL = 0.93
LEAK_MARGIN = 8.0
LEAST_STEP = 0.01


@dataclass
class Ranking:
    """The recent distribution of a signal's magnitude."""

    counts: Floats
    levels: Floats  # the transformed magnitude at each cell's lower edge
    quantiles: Floats  # of a standard normal magnitude
    positions: Floats  # scratch: each sample's place among the cells
    memory: np.float32
    root: float = 0.0  # running mean of the square root of the magnitude


def make_ranking(frames: int, memory: np.float32) -> Ranking:
    ranks = 0.5 + 0.5 * (np.arange(QUANTILES + 1) + 0.5) / (QUANTILES + 1)
    quantiles = np.float32([NormalDist().inv_cdf(rank) for rank in ranks])
    return pack(Ranking(zeros(CELLS), zeros(CELLS + 1), quantiles, zeros(frames), memory))


@step
def to_normal(ranking: Ranking, samples: Floats, transformed: Floats) -> None:
    """g(v): keep the sign, replace the magnitude by the normal one of equal rank, and rescale."""
    counts, levels, positions = ranking.counts, ranking.levels, ranking.positions
    root = f32(0)
    for i in range(len(samples)):
        cell = (log(abs(samples[i]) + f32(1e-12)) - LOWEST_LOG) * CELLS_PER_NEPER
        positions[i] = min(max(cell, f32(0)), f32(CELLS - 1))
        root += np.sqrt(abs(samples[i]))
    for cell in range(CELLS):
        counts[cell] = counts[cell] * ranking.memory + f32(1e-12)
    for i in range(len(samples)):
        counts[np.uint32(positions[i])] += f32(1)
    total = f32(0)
    for cell in range(CELLS):
        total += counts[cell]
    ranking.root = ranking.root * ranking.memory + root + 1e-20
    scale = f32(1.48 * (ranking.root / total) ** 2)  # equal moments of order p = 1/2
    below = f32(0)
    for cell in range(CELLS):
        below += counts[cell]
        levels[cell + 1] = scale * ranking.quantiles[np.uint32(below / total * f32(QUANTILES))]
    for i in range(len(samples)):
        cell = np.uint32(positions[i])
        low, high = levels[cell], levels[cell + np.uint32(1)]
        transformed[i] = np.copysign(low + (positions[i] - f32(cell)) * (high - low), samples[i])


@dataclass
class Transformed:
    far_ranking: Ranking
    error_ranking: Ranking
    far: Floats  # g(u) of the samples since the last update
    spectra: Spectra
    error: Floats  # N zeros, then g(e)
    normaliser: Normaliser
    row: Floats
    leak: float = 1.0  # the error's usual share of the microphone's energy


@step
def _step_size(state: Transformed, fir: Filter) -> float:
    """The full step while the error is no larger than usual, and less in proportion above that."""
    error, mic = fir.error[len(fir.mic_window) :], fir.mic_window
    share = (dot(error, error) + 1e-20) / (dot(mic, mic) + 1e-20)
    state.leak = min(max(state.leak * (LEAK_RISE if share > state.leak else LEAK_FALL), 1e-5), 1)
    if share > 1.5:
        state.leak = min(state.leak * 1.2, 1)
    return STEP * max(min(LEAK_MARGIN * state.leak / share, 1), LEAST_STEP)


@kernel
def _adapt(state: Transformed, fir: Filter) -> None:
    far, row, size = state.far, state.row, len(fir.mic_window)
    for channel in range(far.shape[1]):
        newest = fir.spectra.window[channel, 2 * size - len(far) :]
        to_normal(state.far_ranking, newest, row)
        for i in range(len(far)):
            far[i, channel] = row[i]
    append(state.spectra, far)
    transform(state.spectra, fir.plan)
    to_normal(state.error_ranking, fir.error[size:], state.error[size:])
    spacing = PARTITION_BLOCKS // ADAPT_BLOCKS
    mu = _step_size(state, fir)
    normalised_update(state.normaliser, fir, state.spectra, spacing, state.error, mu)


class Density(PartitionedCanceller):
    def __init__(self, *, rate: int, block_size: int, far_channels: int, tail_ms: float) -> None:
        super().__init__(
            rate=rate, block_size=block_size, far_channels=far_channels, tail_ms=tail_ms
        )
        partitions, size, hop = len(self._weights), self._size, ADAPT_BLOCKS * block_size
        state = Transformed(
            make_ranking(hop, FAR_MEMORY),
            make_ranking(size, ERROR_MEMORY),
            zeros(hop, far_channels),
            make_spectra(partitions * size // hop, far_channels, size),
            zeros(2 * size),
            make_normaliser(partitions, size + 1),
            zeros(hop),
        )
        self._adapt = bind(_adapt, pack(state), self._filter)
