"""Synthetic rooms, and paths that change while someone moves."""

import numpy as np

from aec.simulation.signals import amplitude, convolve, meander

REFLECTIONS = 12
EARLY_S = 0.025
MOVEMENT_PERIOD_S = 0.8
MOVEMENT_SPREAD_S = 0.03


def room_response(
    rng: np.random.Generator, rate: int, *, reverb_s: float = 0.3, direct_db: float = 6
) -> np.ndarray:
    """A unit-energy response: the direct sound at tap 0, early reflections, a diffuse tail.

    `reverb_s` is the time to fall by 60 dB, and `direct_db` the direct sound over all the rest.
    """
    early = round(EARLY_S * rate)
    times = np.arange(max(round(reverb_s * rate), early), dtype=np.float32) / rate
    diffuse = rng.standard_normal(len(times), np.float32)
    # Walls absorb treble first, so the tail grows duller as it falls.
    dull = convolve(diffuse, np.hanning(rate // 4000 + 3))
    dull /= dull.std()
    brightness = amplitude(-20 * times / reverb_s)
    response = brightness * diffuse + (1 - brightness) * dull
    response *= np.minimum(times / EARLY_S + 0.2, 1)
    reflections = rng.integers(rate // 2000, early, REFLECTIONS)
    response[reflections] += rng.normal(0, np.sqrt(early / REFLECTIONS), REFLECTIONS)
    response *= amplitude(-60 * times / reverb_s)
    response *= amplitude(-direct_db) / np.linalg.norm(response)
    response[0] = 1
    return response / np.linalg.norm(response)


def moving(sound: np.ndarray, depth: float, rng: np.random.Generator, rate: int) -> np.ndarray:
    """`sound` with reflections that come and go, at `depth` times its own amplitude."""
    moved = sound.copy()
    for _ in range(2):
        scatter = room_response(rng, rate, reverb_s=MOVEMENT_SPREAD_S, direct_db=-10)
        weight = meander(rng, len(sound), rate, MOVEMENT_PERIOD_S * rng.uniform(0.5, 2))
        moved += depth * 0.5**0.5 * weight * convolve(sound, scatter)
    return moved
