"""The all-pole (AR) envelope of a power spectrum, by Levinson's recursion.

The envelope is smooth, so the fit works on groups of bins, with small cosine tables in place of
two FFTs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aec.compiled import Floats, f32, pack, step, zeros

ORDER = 16
GROUP_BINS = 8  # 100 Hz
MOST_GROUPS = 80  # 8 kHz: speech has no formants above
CONDITIONING = 1e-5  # white noise added to the model, relative to its power


@dataclass
class Envelope:
    power: Floats  # the result, per bin
    cosines: NDArray[np.float64]  # (ORDER + 1, groups)
    groups: NDArray[np.float64]
    correlation: NDArray[np.float64]
    predictor: NDArray[np.float64]


def make_envelope(bins: int) -> Envelope:
    groups = min(bins // GROUP_BINS, MOST_GROUPS)
    cosines = np.cos(np.outer(np.arange(ORDER + 1), np.pi * (np.arange(groups) + 0.5) / groups))
    lags = np.zeros(ORDER + 1)
    return pack(Envelope(zeros(bins), cosines, np.zeros(groups), lags, lags.copy()))


@step
def fit(envelope: Envelope, power: Floats) -> None:
    groups, cosines, r, a = (
        envelope.groups,
        envelope.cosines,
        envelope.correlation,
        envelope.predictor,
    )
    for g in range(len(groups)):
        total = 1e-30
        for f in range(GROUP_BINS):
            total += power[np.uint64(g * GROUP_BINS + f)]
        groups[g] = total / (GROUP_BINS * len(groups))
    for lag in range(ORDER + 1):
        total = 0.0
        for g in range(len(groups)):
            total += cosines[lag, g] * groups[g]
        r[lag] = total
    residual = _levinson(r, a)
    groups[:] = 0
    for lag in range(ORDER + 1):  # |A|^2 is the cosine transform of a's own correlation
        total = 0.0
        for i in range(ORDER + 1 - lag):
            total += a[i] * a[i + lag]
        for g in range(len(groups)):
            groups[g] += (2 * total if lag else total) * cosines[lag, g]
    result = envelope.power
    for g in range(len(groups)):
        level = f32(residual / groups[g])
        for f in range(GROUP_BINS):
            result[np.uint64(g * GROUP_BINS + f)] = level


@step
def _levinson(r: NDArray[np.float64], a: NDArray[np.float64]) -> float:
    """Fill `a` with the prediction-error filter of correlation `r`; return its error power."""
    a[0], residual = 1.0, r[0] * (1 + CONDITIONING)
    for order in range(1, len(a)):
        a[order], total = 0.0, 0.0
        for i in range(order):
            total += a[i] * r[order - i]
        reflection = -total / residual
        for i in range(order // 2 + 1):
            low, high = a[i], a[order - i]
            a[i], a[order - i] = low + reflection * high, high + reflection * low
        residual *= 1 - reflection**2
    return residual
