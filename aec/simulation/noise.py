"""Background noise and clicks."""

import numpy as np

from aec.simulation.signals import amplitude, convolve, tone_filter

CLICK_S = 0.002
CLICK_SPREAD_DB = 6


def room_noise(rng: np.random.Generator, length: int, rate: int) -> np.ndarray:
    """Steady pink noise, as of a fan."""
    colour = tone_filter(rng, rate, low_hz=50, tilt_db_per_octave=-3)
    return convolve(rng.standard_normal(length, np.float32), colour)


def clicks(rng: np.random.Generator, length: int, rate: int, per_s: float) -> np.ndarray:
    """Short bursts at random times, with peaks spread around 1."""
    noise = np.zeros(length, np.float32)
    decay = np.exp(-np.arange(5 * CLICK_S * rate) / (CLICK_S * rate))
    for start in rng.integers(0, length, rng.poisson(per_s * length / rate)):
        click = rng.standard_normal(len(decay)) * decay
        click *= amplitude(rng.normal(0, CLICK_SPREAD_DB)) / np.abs(click).max()
        noise[start : start + len(click)] += click[: length - start]
    return noise
