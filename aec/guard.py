"""Keeps the linear stage's output from ever being 1 dB louder than the microphone.

In each block it subtracts as much of the echo estimate as that limit allows, which is nearly
always all of it. It subtracts nothing until there is evidence of an echo: a filter that searches
for one in a headset's microphone only adds noise.
"""

from dataclasses import dataclass

import numpy as np

from aec.alignment.delay import Tracker
from aec.alignment.health import Health
from aec.compiled import Floats, kernel, step
from aec.vector import dot, faded

# Output over microphone energy. Talker and echo sometimes cancel each other in the microphone,
# and the right output is then the louder one, so the limit is used nearly in full.
ALLOWANCE = 1.19
ALLOWANCE_FADING = 1.24
CONVINCING = 0.5  # evidence without a delay, as tones give none


@dataclass
class Guard:
    share: float = 1.0  # g: of the estimate that is subtracted


@kernel
def subtract_safely(
    guard: Guard, tracker: Tracker, health: Health, mic: Floats, estimate: Floats, out: Floats
) -> None:
    mic_energy, overlap, energy = dot(mic, mic), dot(mic, estimate), dot(estimate, estimate)
    spare, share = (ALLOWANCE - 1) * mic_energy, 1.0
    if tracker.peak < 0 and health.slow_error > CONVINCING * health.slow_mic:
        share = 0.0
    elif energy - 2 * overlap > spare:  # solve |mic - g estimate|^2 = |mic|^2 + spare
        share = (overlap + np.sqrt(np.float64(overlap) ** 2 + energy * spare)) / energy
    _subtract(mic, estimate, out, guard.share, share)
    if dot(out, out) > ALLOWANCE_FADING * mic_energy:  # no room even to fade
        _subtract(mic, estimate, out, share, share)
    guard.share = share


@step
def _subtract(mic: Floats, estimate: Floats, out: Floats, old: float, new: float) -> None:
    for i in range(len(mic)):
        out[i] = mic[i] - faded(old, new, i, len(mic)) * estimate[i]
