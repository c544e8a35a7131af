"""What buffers and clocks do to the time at which a sound arrives."""

import numpy as np
import soxr

from aec.simulation.signals import fit, meander

WANDER_PERIOD_S = 2.5
# Straight lines between samples at this multiple of the rate err far less than wander itself.
OVERSAMPLING = 4


def drifted(signal: np.ndarray, drift_ppm: float, rate: int) -> np.ndarray:
    """`signal` falling behind by `drift_ppm` microseconds every second."""
    return fit(soxr.resample(signal, rate, rate * (1 + drift_ppm * 1e-6)), len(signal))


def wandering(
    signal: np.ndarray, wander_ms: float, rng: np.random.Generator, rate: int
) -> np.ndarray:
    """`signal` early and late in turn, by about `wander_ms`."""
    fine = soxr.resample(signal, rate, rate * OVERSAMPLING, "LQ")
    shift = meander(rng, len(signal), rate, WANDER_PERIOD_S)
    shift *= wander_ms / 1000 * rate * OVERSAMPLING
    whole = np.floor(shift)
    index = np.arange(0, len(signal) * OVERSAMPLING, OVERSAMPLING) + whole.astype(np.intp)
    before, after = fine.take(index, mode="clip"), fine.take(index + 1, mode="clip")
    return before + (shift - whole) * (after - before)


def delayed(signal: np.ndarray, delays: tuple[tuple[float, float], ...], rate: int) -> np.ndarray:
    """`signal` late by each (from seconds, delay in ms) in turn. A negative delay leads."""
    length = len(signal)
    late = np.zeros(length, np.float32)
    starts = [min(round(start_s * rate), length) for start_s, _ in delays]
    for start, end, (_, delay_ms) in zip(starts, [*starts[1:], length], delays, strict=True):
        delay = round(delay_ms * rate / 1000)
        first, last = max(start, delay), min(end, length + delay)
        if first < last:
            late[first:last] = signal[first - delay : last - delay]
    return late
