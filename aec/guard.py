"""Keeps the linear stage's output from ever being louder than the microphone.

It subtracts as much of the echo estimate as it can within a budget. A single block may exceed the
microphone a little when the blocks before it stayed under: talker and echo sometimes cancel each
other in the microphone, and the right output is then the louder one.
"""

from dataclasses import dataclass

import numpy as np

from aec.compiled import Floats, f32, kernel, step
from aec.vector import dot

ALLOWANCE = 1.1  # output over microphone energy, in the long run
CREDIT_MEMORY = 0.8
MOST_CREDIT = 0.5  # in units of the block's microphone energy


@dataclass
class Guard:
    share: float = 1.0  # g: of the estimate that is subtracted
    credit: float = 0.0


@kernel
def subtract_safely(guard: Guard, mic: Floats, estimate: Floats, out: Floats) -> None:
    mic_energy, overlap, energy = dot(mic, mic), dot(mic, estimate), dot(estimate, estimate)
    spare = (ALLOWANCE - 1) * mic_energy + min(guard.credit, MOST_CREDIT * mic_energy)
    share = 1.0
    if energy - 2 * overlap > spare:  # solve |mic - g estimate|^2 = |mic|^2 + spare
        share = (overlap + np.sqrt(np.float64(overlap) ** 2 + energy * spare)) / energy
    ramp_frames = len(mic) // 8
    _subtract(mic, estimate, out, guard.share, share, ramp_frames)
    if dot(out, out) > 1.05 * (mic_energy + spare):  # no room even to fade
        _subtract(mic, estimate, out, share, share, ramp_frames)
    guard.share = share
    guard.credit = max(CREDIT_MEMORY * guard.credit + ALLOWANCE * mic_energy - dot(out, out), 1e-30)


@step
def _subtract(
    mic: Floats, estimate: Floats, out: Floats, old: float, new: float, ramp: int
) -> None:
    for i in range(len(mic)):
        faded = max(f32(1) - f32(np.int32(i)) / f32(ramp), f32(0))
        out[i] = mic[i] - (f32(new) + faded * f32(old - new)) * estimate[i]
