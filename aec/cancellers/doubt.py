"""Bounds on MCC-Newton's P, from the levels of its signals, so that no level needs tuning.

P is the expected square of a weight's error. It can hardly exceed the echo path's power gain, which
is at most microphone over far end, and after a change it is about error over far end.
"""

from dataclasses import dataclass

from aec.cancellers.partitioned import Filter
from aec.compiled import Floats, f32, step

EMPHASIS = f32(0.9)  # flattens speech's spectrum, so that bass and DC do not set the levels
LEVEL_RATE = 0.01  # per update: 2 s
RECENT_RATE = 0.2  # 100 ms
LEAST_FAR_ENERGY = 1e-7
LOUDER = 4.0  # a far end this much over all before it makes what was learned a rough guess
UNMUTED = 8.0  # and so does a microphone this much louder,
IDLE = 0.7  # if the filter left this share of it, and so has nothing to lose
FRESH_UPDATES = 16  # long enough for its echo to arrive
FRESH_DOUBT = 4.0  # a path's gain differs between bins, and too little doubt costs more than much
MOST_DOUBT = 16.0
HARMFUL = 1.2  # error over microphone energy
HARM_DOUBT = 1.2
HARM_KEEP = 0.9  # of the weights, per update in which they do harm
HURRY_FRESH_UPDATES = 150
HURRY_SURPRISED_UPDATES = 90
HURRY_SURPRISE = 0.07


@dataclass
class Levels:
    mic: float = 0.0  # energies while the far end is active
    far: float = 0.0
    error: float = 0.0
    recent_mic: float = 0.0
    recent_error: float = 0.0
    far_peak: float = 0.0
    mic_peak: float = 0.0
    fresh_updates: int = 0  # left to go
    hurried_updates: int = 0


@step
def _energy(samples: Floats) -> float:
    total = f32(0)
    for i in range(len(samples) // 2):  # every second one is enough, and far faster
        total += (samples[2 * i + 1] - EMPHASIS * samples[2 * i]) ** 2
    return 2 * total + 1e-18


@step
def bound_doubt(levels: Levels, fir: Filter, surprise: float) -> tuple[float, float, float]:
    """The least and the most P over all partitions, and the share of the weights to keep.

    Also hurries the filter while it has much to learn.
    """
    size = len(fir.mic_window)
    mic, error, far = _energy(fir.mic_window), _energy(fir.error[size:]), 0.0
    for window in fir.spectra.window:
        far += _energy(window[size:])
    unmuted = mic > UNMUTED * levels.mic_peak and levels.error > IDLE * levels.mic
    if far > LEAST_FAR_ENERGY and (far > LOUDER * levels.far_peak or unmuted):
        levels.fresh_updates, levels.hurried_updates = FRESH_UPDATES, HURRY_FRESH_UPDATES
    levels.far_peak = max(levels.far_peak, far)
    levels.mic_peak = max(levels.mic_peak, mic)
    activity = far / levels.far_peak
    _follow(levels, mic, error, far, min(1, 10 * activity))

    if surprise > HURRY_SURPRISE:
        levels.hurried_updates = max(levels.hurried_updates, HURRY_SURPRISED_UPDATES)
    fir.hurried = levels.hurried_updates > 0 and activity > 1e-4
    levels.hurried_updates -= fir.hurried

    to_gain = 1 / (levels.far + LEVEL_RATE * LEAST_FAR_ENERGY)
    least = (FRESH_DOUBT if levels.fresh_updates else surprise**2) * levels.error * to_gain
    levels.fresh_updates = max(levels.fresh_updates - 1, 0)
    keep, gain = 1.0, levels.mic * to_gain
    if levels.recent_error > HARMFUL * levels.recent_mic and error > mic and activity > 0.01:
        least, keep = max(least, HARM_DOUBT * gain), HARM_KEEP
    return least, MOST_DOUBT * gain, keep


@step
def _follow(levels: Levels, mic: float, error: float, far: float, weight: float) -> None:
    levels.recent_mic += RECENT_RATE * (mic - levels.recent_mic)
    levels.recent_error += RECENT_RATE * (error - levels.recent_error)
    levels.mic += weight * LEVEL_RATE * (mic - levels.mic)
    levels.error += weight * LEVEL_RATE * (min(error, mic) - levels.error)
    levels.far += weight * LEVEL_RATE * (far - levels.far)
