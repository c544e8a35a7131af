"""R^-1 x in O(taps) a sample, where R is the correlation matrix of an AR model of the input.

With whitening filter a (a_0 = 1, order p) and innovation power s, the Gohberg-Semencul formula
gives R^-1 as a band of half-width p:

    R^-1[i, j] = R^-1[i - 1, j - 1] + (a_i a_j - a_(taps - i) a_(taps - j)) / s

Away from the two corners each row is the row above, moved one place. The input vector also moves
one place a sample, so most of R^-1 x is the last one shifted, and only its ends need working out.
"""

from typing import NamedTuple

import numpy as np

from aec.compiled import kernel
from aec.papers.checks import Floats


class InputModel(NamedTuple):
    lag_products: Floats  # running means of x(n) x(n - k), for k up to p
    band: Floats  # band[i, p + j - i] is R^-1[i, j]
    direction: Floats  # R^-1 x


def new_model(taps: int, order: int) -> InputModel:
    return InputModel(np.zeros(order + 1), np.zeros((taps, 2 * order + 1)), np.zeros(taps))


@kernel
def learn(model: InputModel, x: Floats, forgetting: float) -> None:
    for lag in range(len(model.lag_products)):
        model.lag_products[lag] += (1 - forgetting) * (x[0] * x[lag] - model.lag_products[lag])


@kernel
def refit(
    model: InputModel, x: Floats, samples_seen: int, forgetting: float, regularisation: float
) -> None:
    """Fit the model anew and work out all of R^-1 x. O(taps p)."""
    correlation = model.lag_products.copy()
    filled = 1 - forgetting**samples_seen  # the means start at zero; uncorrected, steps overshoot
    for lag in range(len(correlation)):
        # Tapered, they are the autocorrelation of a windowed signal, so R is positive definite.
        correlation[lag] *= forgetting ** (lag / 2) / filled
    correlation[0] += regularisation
    _fill_band(model.band, *_levinson(correlation))
    _multiply_rows(model, x, 0, len(x))


@kernel
def advance(model: InputModel, x: Floats) -> None:
    """R^-1 x for an x one sample on from the last. O(taps + p^2)."""
    order = len(model.lag_products) - 1
    older, newer = model.direction[1:], model.direction[:-1]
    for i in range(len(x) - 2, -1, -1):
        older[np.uintp(i)] = newer[np.uintp(i)]  # unsigned indices let the loop vectorise
    _multiply_rows(model, x, 0, order + 1)
    _multiply_rows(model, x, len(x) - order, len(x))


@kernel
def _levinson(correlation: Floats) -> tuple[Floats, float]:
    """The whitening filter a and innovation power s."""
    a = np.zeros(len(correlation))
    a[0], power = 1.0, correlation[0]
    for order in range(1, len(a)):
        reflection = 0.0
        for k in range(order):
            reflection -= a[k] * correlation[order - k] / power
        previous = a.copy()
        for k in range(1, order + 1):
            a[k] += reflection * previous[order - k]
        power *= 1 - reflection**2
    return a, power


@kernel
def _fill_band(band: Floats, whitener: Floats, power: float) -> None:
    taps, order = len(band), len(whitener) - 1
    a = np.zeros(taps + 1)
    for k in range(order + 1):
        a[k] = whitener[k] / np.sqrt(power)
    for i in range(taps):
        for j in range(max(0, i - order), min(taps, i + order + 1)):
            above = band[i - 1, order + j - i] if i and j else 0.0
            band[i, order + j - i] = above + (a[i] * a[j] - a[taps - i] * a[taps - j])


@kernel
def _multiply_rows(model: InputModel, x: Floats, start: int, stop: int) -> None:
    order = len(model.lag_products) - 1
    for i in range(start, stop):
        total = 0.0
        for j in range(max(0, i - order), min(len(x), i + order + 1)):
            total += model.band[i, np.uintp(order + j - i)] * x[np.uintp(j)]
        model.direction[i] = total
