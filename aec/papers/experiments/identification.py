"""The system identification set-up that most experiments share, and how it is scored."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import lfilter
from scipy.stats import levy_stable

from aec.papers import AdaptiveFilter
from aec.papers.checks import Floats

Builder = Callable[[], AdaptiveFilter]

DIVERGED = 1e10  # squared errors are capped here, at 100 dB, so that a runaway can be averaged


def decibels(power: ArrayLike) -> Floats:
    return 10 * np.log10(np.maximum(power, 1e-30))


def stable_noise(rng: np.random.Generator, size: int, alpha: float, dispersion: float) -> Floats:
    """Symmetric alpha-stable samples, of characteristic function exp(-dispersion |t|^alpha)."""
    return levy_stable.rvs(alpha, 0, scale=dispersion ** (1 / alpha), size=size, random_state=rng)


def coloured_noise(rng: np.random.Generator, size: int, pole: float) -> Floats:
    """Gaussian noise of unit variance whose correlation at lag k is pole^k."""
    return lfilter([np.sqrt(1 - pole**2)], [1, -pole], rng.standard_normal(size))


def through(path: Floats, inputs: Floats) -> Floats:
    return np.convolve(inputs, path)[: len(inputs)]


def learning_curves(
    builders: dict[str, Builder], path: Floats, runs: Iterable[tuple[Floats, Floats]]
) -> dict[str, Floats]:
    """Each filter's |w - h|^2 / |h|^2 in dB at every sample, over runs of (input, noise)."""
    totals: dict[str, Floats] = {}
    count = 0
    for inputs, noise in runs:
        count += 1
        desired = through(path, inputs) + noise
        for name, build in builders.items():
            miss = build().trace(inputs, desired).weights - path
            with np.errstate(over="ignore"):
                deviation = np.einsum("ij,ij->i", miss, miss) / (path @ path)
            totals[name] = totals.get(name, 0) + np.fmin(deviation, DIVERGED)
    return {name: decibels(total / count) for name, total in totals.items()}


def settled(curves: dict[str, Floats]) -> dict[str, float]:
    """Each curve's mean power over its last quarter, in dB."""
    return {
        name: float(decibels(np.mean(10 ** (curve[-len(curve) // 4 :] / 10))))
        for name, curve in curves.items()
    }


def samples_to_reach(curves: dict[str, Floats], level_db: float) -> dict[str, float]:
    """When each curve first falls below the level; infinite if it never does."""
    return {
        name: float(np.min(np.flatnonzero(curve < level_db).astype(float), initial=np.inf))
        for name, curve in curves.items()
    }
