"""The room's steady background, which the suppressor puts back wherever it takes it away.

It is the minimum of each band's smoothed power over a few seconds. It may always fall, but rises
only on the evidence of frames that the network let through, so echo is never mistaken for it.
"""

from dataclasses import dataclass

import numpy as np

from aec.compiled import Floats, f32, pack, step, zeros
from aec.suppressor.bands import BANDS, band_edges

SMOOTHING = f32(0.12)
WINDOW_FRAMES = 120
SETTLING_FRAMES = 4  # a plain mean of the first frames, before minima count
PASSED_GAIN = f32(0.6)
MINIMUM_BIAS = 1.6  # a single bin's mean lies 1 + this times over its minimum; wide bands less
UNSET = f32(1e30)


@dataclass
class Background:
    power: Floats  # the result, per band
    bias: Floats
    smoothed: Floats
    passed: Floats  # smoothed gain
    minimum: Floats
    lowest: Floats  # (2, BANDS): in this window and the one before
    lowest_passed: Floats
    frames: int = 0


def make_background(block: int) -> Background:
    bias = 1 + MINIMUM_BIAS / np.sqrt(np.maximum(np.diff(band_edges(block)), 1))
    unset = np.full((4, BANDS), UNSET)
    power, smoothed, passed = zeros(3, BANDS)
    return pack(
        Background(power, bias.astype(np.float32), smoothed, passed, unset[0], unset[1:3], unset[3])
    )


@step
def estimate(state: Background, power: Floats, gains: Floats) -> None:
    smoothed, passed, lowest, minimum = state.smoothed, state.passed, state.lowest, state.minimum
    state.frames += 1
    rate = max(SMOOTHING, f32(1 / state.frames))
    for b in range(BANDS):
        smoothed[b] += rate * (power[b] + f32(1e-20) - smoothed[b])
        passed[b] += rate * (gains[b] + f32(1e-6) - passed[b])
    if state.frames < SETTLING_FRAMES:
        return
    lowest_passed = state.lowest_passed
    for b in range(BANDS):
        lowest[0, b] = min(lowest[0, b], smoothed[b])
        lowest_passed[b] = min(lowest_passed[b], smoothed[b] if passed[b] > PASSED_GAIN else UNSET)
    for b in range(BANDS):
        minimum[b] = min(
            minimum[b], smoothed[b] if passed[b] > PASSED_GAIN or minimum[b] < UNSET else UNSET
        )
        state.power[b] = minimum[b] * state.bias[b] if minimum[b] < UNSET else f32(0)
    if state.frames % WINDOW_FRAMES == 0:
        for b in range(BANDS):
            if lowest_passed[b] < f32(2) * lowest[0, b]:
                minimum[b] = min(lowest[0, b], lowest[1, b])
            lowest[1, b], lowest[0, b], lowest_passed[b] = lowest[0, b], UNSET, UNSET
