"""Tells a changed echo path from double talk, so that MCC-Newton knows when to learn afresh.

Both raise the error, but only a wrong filter makes the gradient point the same way twice. The
test correlates each gradient with the trend of those before it. It uses frames that do not overlap,
so a right filter scores zero on average whatever the near end does.
"""

from dataclasses import dataclass

import numpy as np

from aec.cancellers.partitioned import Filter, far_spectrum
from aec.compiled import TINY, Floats, f32, pack, step, zeros

LOW_BIN, HIGH_BIN = 16, 320  # 200 Hz to 4 kHz
PARTITIONS = 2  # a move shows first in the early echo
TREND_RATE = f32(0.2)  # per 40 ms
SCORE_RATE = 0.3
CHANCE_SCORE = 0.05  # a right filter seldom scores more


@dataclass
class Surprise:
    trend: Floats  # (PARTITIONS, channels, 2, bins)
    weights: Floats
    score: float = 0.0  # a correlation coefficient
    excess: float = 0.0  # the result: its part beyond chance


def make_surprise(channels: int) -> Surprise:
    bins = HIGH_BIN - LOW_BIN
    return pack(Surprise(zeros(PARTITIONS, channels, 2, bins), zeros(bins)))


@step
def assess(state: Surprise, fir: Filter, error: Floats, far_power: Floats, noise: Floats) -> None:
    """Take in the gradient conj(X) E, with every bin scaled to about the same size."""
    weights, band = state.weights, slice(LOW_BIN, HIGH_BIN)
    far_power, noise, e_real, e_imag = far_power[band], noise[band], error[0, band], error[1, band]
    for f in range(len(weights)):
        weights[f] = f32(1) / np.sqrt(far_power[f] * noise[f] + TINY)
    agreement, power, trend_power = f32(0), TINY, TINY
    for k in range(PARTITIONS):
        for channel in range(state.trend.shape[1]):
            x, trend = far_spectrum(fir, k, channel), state.trend[k, channel]
            x_real, x_imag = x[0, band], x[1, band]
            for f in range(len(weights)):
                real = weights[f] * (x_real[f] * e_real[f] + x_imag[f] * e_imag[f])
                imag = weights[f] * (x_real[f] * e_imag[f] - x_imag[f] * e_real[f])
                old_real, old_imag = trend[0, f], trend[1, f]
                agreement += real * old_real + imag * old_imag
                power += real * real + imag * imag
                trend_power += old_real * old_real + old_imag * old_imag
                trend[0, f] = old_real + TREND_RATE * (real + f32(1e-12) - old_real)
                trend[1, f] = old_imag + TREND_RATE * (imag + f32(1e-12) - old_imag)
    correlation = agreement / (np.sqrt(power) * np.sqrt(trend_power) + f32(1))
    state.score += SCORE_RATE * (correlation + 1e-9 - state.score)
    state.excess = max(state.score - CHANCE_SCORE, 0)
