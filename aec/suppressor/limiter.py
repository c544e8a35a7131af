"""Keeps the background that is put back from standing over a microphone that has gone quieter."""

from dataclasses import dataclass

import numpy as np

from aec.compiled import Floats, f32, step
from aec.vector import dot, faded

ALLOWANCE = 1.12  # output over microphone energy
MOST_CREDIT = 1.0  # in blocks: unrelated noises differ by chance from one block to the next


@dataclass
class Limiter:
    credit: float = 0.0  # allowed energy that the last blocks did not use
    cut: float = 0.0  # 1 - gain


@step
def limit(state: Limiter, mic: Floats, linear: Floats, removed: Floats) -> None:
    """Add to `removed` until `linear - removed` is within the allowance."""
    mic_energy, energy, touched = dot(mic, mic), f32(0), dot(removed, removed) > 0
    for i in range(len(mic)):
        energy += (linear[i] - removed[i]) ** 2
    allowed = ALLOWANCE * mic_energy + min(state.credit, MOST_CREDIT * mic_energy)
    old, new = state.cut, 1 - np.sqrt(allowed / energy) if touched and energy > allowed else 0.0
    state.credit, state.cut = max(allowed - energy, 0), new
    if old or new:
        for i in range(len(mic)):
            removed[i] += faded(old, new, i, len(mic)) * (linear[i] - removed[i])
