"""Levels, who is talking, and ERLE while the far end alone is. Powers are mean squares."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from aec.compiled import Floats, kernel, step
from aec.vector import dot

LEVEL_RATE = 0.1  # per block: 100 ms
ERLE_RATE = 0.01  # 1 s
FAR_RINGING = 0.85
PEAK_DECAY = 0.999
FAR_LEAST_POWER = 1e-6
FAR_LEAST_SHARE = 1e-3  # of its recent peak
OPENING_BLOCKS = 10  # a device's zeros and fade-in are not the room's background
FLOOR_RISE = 1.01  # 4 dB/s
LEAK_RISE, LEAK_FALL = 1.008, 0.96
FIRST_LEAK = 10.0
OVER_FLOOR = 10.0  # what the near end must exceed the background by
OVER_LEAK = 30.0  # and the usual residual echo
LEAST_MIC_SHARE = 0.02  # of the microphone's recent power
NEAR_LEAST_POWER = 1e-8
ONSET_BLOCKS = 3
HOLD_BLOCKS = 30
PENDING_BLOCKS = 8  # ERLE waits this long, so that a word's first sound never counts as echo
MIC, LINEAR, OUT = 0, 1, 2


@dataclass
class Activity:
    pending: NDArray[np.float64] = field(default_factory=lambda: np.zeros((PENDING_BLOCKS, 3)))
    recent: NDArray[np.float64] = field(default_factory=lambda: np.zeros(3))  # far-only energy
    total: NDArray[np.float64] = field(default_factory=lambda: np.zeros(3))
    blocks: int = 0
    measured_blocks: int = 0
    far_level: float = 0.0
    mic_level: float = 0.0
    out_level: float = 0.0
    far_envelope: float = 0.0
    far_peak: float = 0.0
    heard_blocks: int = 0  # since the microphone last gave zeros
    floor: float = 1.0  # the room's background
    leak: float = FIRST_LEAK  # the output's usual share of the far envelope
    loud_blocks: int = 0
    near_blocks: int = 0  # left to hold
    far_active: bool = False


@step
def measure(state: Activity, far: Floats, mic: Floats, linear: Floats, out: Floats) -> None:
    """Take in a block; `far` is aligned with its echo, and the other three with each other."""
    far_power, mic_power = dot(far, far) / len(far) + 1e-15, dot(mic, mic) / len(mic) + 1e-15
    out_power = dot(out, out) / len(out) + 1e-15
    state.blocks += 1
    rate = max(LEVEL_RATE, 1 / state.blocks)
    state.far_level += rate * (far_power - state.far_level)
    state.mic_level += rate * (mic_power - state.mic_level)
    state.out_level += rate * (out_power - state.out_level)
    state.far_envelope = max(far_power, FAR_RINGING * state.far_envelope)
    state.far_peak = max(state.far_level, PEAK_DECAY * state.far_peak)
    state.far_active = state.far_envelope > max(FAR_LEAST_POWER, FAR_LEAST_SHARE * state.far_peak)
    linear_power = dot(linear, linear) / len(linear) + 1e-15
    _follow_floor(state, min(linear_power, mic_power))
    _detect_near(state, out_power)

    waiting = state.pending[state.blocks % PENDING_BLOCKS]
    if waiting[MIC] and not state.near_blocks:
        state.measured_blocks += 1
        for i in range(3):
            state.recent[i] += ERLE_RATE * (waiting[i] - state.recent[i])
            state.total[i] += waiting[i]
    waiting[MIC] = mic_power if state.far_active and not state.near_blocks else 0
    waiting[LINEAR], waiting[OUT] = linear_power, out_power


@kernel
def expect_more_echo(state: Activity) -> None:
    state.leak = FIRST_LEAK


@step
def _follow_floor(state: Activity, power: float) -> None:
    state.heard_blocks = state.heard_blocks + 1 if power > 1e-13 else 0
    if state.heard_blocks > OPENING_BLOCKS:
        state.floor *= FLOOR_RISE if power > state.floor else max(power / state.floor, 1e-3) ** 0.3


@step
def _detect_near(state: Activity, out_power: float) -> None:
    residual = state.leak * state.far_envelope
    if state.far_active and state.mic_level > 1e-12:
        state.leak = max(state.leak * (LEAK_RISE if out_power > residual else LEAK_FALL), 1e-8)
    least = max(OVER_FLOOR * state.floor, OVER_LEAK * residual, LEAST_MIC_SHARE * state.mic_level)
    state.loud_blocks = state.loud_blocks + 1 if out_power > max(least, NEAR_LEAST_POWER) else 0
    speaking = state.loud_blocks >= ONSET_BLOCKS
    state.near_blocks = HOLD_BLOCKS if speaking else max(state.near_blocks - 1, 0)
