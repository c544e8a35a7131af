"""How well the linear filter is doing, from its input and output alone."""

from dataclasses import dataclass

from aec.compiled import Floats, step
from aec.vector import dot

FAST = 0.08  # per block: 120 ms
SLOW = 0.015  # 700 ms
WORKING = 0.7  # error over microphone energy
WORKING_WELL = 0.1
USEFUL = 0.85  # the same, over 120 ms
HARMFUL = 1.15  # and over 700 ms
MOST_USEFUL_BLOCKS = 300
LOST_GAIN = 0.35  # the estimate should have been this much larger or smaller
LOST_CORRELATION = 0.4


@dataclass
class Health:
    """Smoothed block energies."""

    mic: float = 0.0
    error: float = 0.0
    estimate: float = 0.0
    overlap: float = 0.0  # of error and estimate: none while the filter is right
    slow_mic: float = 0.0
    slow_error: float = 0.0
    useful_blocks: int = 0  # less those in which the filter did harm
    lost_blocks: int = 0  # in which the estimate has plainly not fitted, since the start


@step
def observe(health: Health, mic: Floats, error: Floats, estimate: Floats) -> None:
    mic_energy, error_energy = dot(mic, mic) + 1e-18, dot(error, error) + 1e-18
    health.mic += FAST * (mic_energy - health.mic)
    health.error += FAST * (error_energy - health.error)
    health.estimate += FAST * (dot(estimate, estimate) + 1e-18 - health.estimate)
    health.overlap += FAST * (dot(error, estimate) + 1e-30 - health.overlap)
    health.slow_mic += SLOW * (mic_energy - health.slow_mic)
    health.slow_error += SLOW * (error_energy - health.slow_error)
    useful, harmful = (
        health.error < USEFUL * health.mic,
        health.slow_error > HARMFUL * health.slow_mic,
    )
    health.useful_blocks = min(
        max(health.useful_blocks + useful - 2 * harmful, 0), MOST_USEFUL_BLOCKS
    )
    health.lost_blocks += (
        abs(health.overlap) > LOST_GAIN * health.estimate
        and health.overlap**2 > LOST_CORRELATION**2 * health.estimate * health.error
    )
