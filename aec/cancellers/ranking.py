"""The density transform for streams: from a running histogram's ranks to a normal law."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from aec.compiled import Floats, f32, pack, step, zeros
from aec.vector import log

CELLS_PER_NEPER = f32(3)  # ranks are counted in cells of 2.9 dB and interpolated within them
CELLS = 96
LOWEST_LOG = f32(-20)  # of a magnitude
QUANTILES = 512
MEMORY = f32(0.1)  # per call; a longer one would mistake each syllable's onset for outliers


@dataclass
class Ranking:
    """The recent distribution of a signal's magnitude."""

    counts: Floats
    levels: Floats  # the transformed magnitude at each cell's lower edge
    quantiles: Floats  # of a standard normal magnitude
    positions: Floats  # scratch: each sample's place among the cells
    root: float = 0.0  # running mean of the square root of the magnitude


def make_ranking(frames: int) -> Ranking:
    ranks = 0.5 + 0.5 * (np.arange(QUANTILES + 1) + 0.5) / (QUANTILES + 1)
    quantiles = np.array([NormalDist().inv_cdf(rank) for rank in ranks], np.float32)
    return pack(Ranking(zeros(CELLS), zeros(CELLS + 1), quantiles, zeros(frames)))


@step
def to_normal(ranking: Ranking, samples: Floats, transformed: Floats) -> None:
    """g(v): keep the sign, replace the magnitude by the normal one of equal rank, and rescale."""
    counts, levels, positions = ranking.counts, ranking.levels, ranking.positions
    root = f32(0)
    for i in range(len(samples)):
        position = (log(abs(samples[i]) + f32(1e-12)) - LOWEST_LOG) * CELLS_PER_NEPER
        positions[i] = min(max(position, f32(0)), f32(CELLS - 1))
        root += np.sqrt(abs(samples[i]))
    for cell in range(CELLS):
        counts[cell] = counts[cell] * MEMORY + f32(1e-12)
    for i in range(len(samples)):
        counts[np.uint32(positions[i])] += f32(1)
    total = f32(0)
    for cell in range(CELLS):
        total += counts[cell]
    ranking.root = ranking.root * MEMORY + root + 1e-20
    scale = f32(1.48 * (ranking.root / total) ** 2)  # equal moments of order p = 1/2
    below = f32(0)
    for cell in range(CELLS):
        below += counts[cell]
        levels[cell + 1] = scale * ranking.quantiles[np.uint32(below / total * f32(QUANTILES))]
    for i in range(len(samples)):
        edge = np.uint32(positions[i])
        low, high = levels[edge], levels[edge + np.uint32(1)]
        transformed[i] = np.copysign(low + (positions[i] - f32(edge)) * (high - low), samples[i])
