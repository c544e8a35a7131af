"""The room's steady background, which the suppressor puts back wherever it takes it away.

Each band's quietest moment in the last few seconds is a ceiling for it. It rises toward that
ceiling only while the band rests there and the network takes it for background, so that neither
echo nor speech without pauses is put back as noise. Levels are natural logarithms of power.
"""

from dataclasses import dataclass

import numpy as np

from aec.compiled import TINY, Floats, f32, pack, step, zeros
from aec.suppressor.bands import BANDS, band_edges
from aec.vector import exp, log

SMOOTHING = f32(0.2)
WINDOW_FRAMES = 150
STARTING_FRAMES = 10  # a device opens with zeros and then fades in: that is not the room
OPENING_POWER = 1e-14
SURE_SHARE = f32(0.8)  # a lower one lowers the aim and slows the rise
CATCH_UP = f32(0.12)  # of the way, per frame at rest
DEEPEST = f32(18)  # under the ceiling
MINIMUM_BIAS = 1.9  # how far a single bin's mean lies over its minimum; wide bands less
UNSET = f32(100)


@dataclass
class Background:
    power: Floats  # the result, per band
    level: Floats
    bias: Floats
    smoothed: Floats
    lowest: Floats  # (2, BANDS): in this window and the one before
    frames: int = 0


def make_background(block: int) -> Background:
    bias = MINIMUM_BIAS / np.maximum(np.diff(band_edges(block)), 1) ** 0.6
    level, lowest = zeros(BANDS) - UNSET, zeros(2, BANDS) + UNSET
    return pack(Background(zeros(BANDS), level, bias.astype(np.float32), zeros(BANDS), lowest))


@step
def estimate(state: Background, power: Floats, shares: Floats) -> None:
    smoothed, lowest, level, bias = state.smoothed, state.lowest, state.level, state.bias
    state.frames += state.frames > 0 or power[BANDS // 4] > OPENING_POWER
    rate = SMOOTHING if state.frames > STARTING_FRAMES // 2 else f32(1)
    for b in range(BANDS):
        smoothed[b] += rate * (log(power[b] + f32(1e-20)) - smoothed[b])
    if state.frames < STARTING_FRAMES:
        return
    for b in range(BANDS):
        lowest[0, b] = min(lowest[0, b], smoothed[b])
    for b in range(BANDS):
        ceiling = min(lowest[0, b], lowest[1, b]) + bias[b]
        belief = min(shares[b] / SURE_SHARE, f32(1)) ** 3
        current = max(level[b], ceiling - DEEPEST)
        gap = max(ceiling + log(belief + TINY) - current, f32(0))
        level[b] = min(current + CATCH_UP * belief * gap * f32(smoothed[b] < ceiling), ceiling)
    result = state.power
    for b in range(BANDS):
        result[b] = exp(level[b])
    if state.frames % WINDOW_FRAMES == 0:
        for b in range(BANDS):
            lowest[1, b], lowest[0, b] = lowest[0, b], UNSET
