"""Recursive least squares, and its correntropy-weighted form (eq. 12)."""

import math

import numpy as np

from aec.compiled import kernel
from aec.papers import checks
from aec.papers.checks import Floats
from aec.papers.correntropy import correntropy
from aec.papers.transversal import MAX_MATRIX_TAPS, AdaptiveFilter, Run, add_scaled, dot, observe


def initial_inverse(taps: int, regularisation: float) -> Floats:
    """R^-1 for R = delta I."""
    checks.count("taps", taps, most=MAX_MATRIX_TAPS)
    return np.eye(taps) / checks.positive("regularisation", regularisation)


@kernel
def update_inverse(inverse: Floats, x: Floats, weight: float, forgetting: float) -> None:
    """Keep R^-1 in step with R = lambda R + weight x x', by the matrix inversion lemma."""
    v = np.dot(inverse, x)
    gain = weight / (forgetting + weight * dot(x, v))
    for i in range(len(x)):
        for j in range(i + 1):
            inverse[i, j] = (inverse[i, j] - gain * v[i] * v[j]) / forgetting
            inverse[j, i] = inverse[i, j]  # any asymmetry from rounding grows until RLS diverges


@kernel
def _solve(run: Run, inverse: Floats, forgetting: float, kernel_width: float) -> None:
    for n in range(len(run.desired)):
        x, e = observe(run, n)
        weight = correntropy(e, kernel_width)
        update_inverse(inverse, x, weight, forgetting)
        add_scaled(run.weights, weight * e, np.dot(inverse, x))


class MccRls(AdaptiveFilter):
    """R = lambda R + G(e) x x', then w += G(e) e R^-1 x. O(taps^2) a sample.

    `forgetting` is lambda, and R starts at `regularisation` times the identity. With lambda
    under 1, R^-1 grows without bound while the input is silent, as in any plain RLS.
    """

    def __init__(
        self, taps: int, *, forgetting: float, kernel_width: float, regularisation: float = 1.0
    ) -> None:
        super().__init__(taps)
        self.forgetting = checks.positive("forgetting", forgetting, most=1)
        self.kernel_width = checks.positive("kernel_width", kernel_width)
        self._inverse = initial_inverse(taps, regularisation)

    def _adapt(self, run: Run) -> None:
        _solve(run, self._inverse, self.forgetting, self.kernel_width)


class Rls(MccRls):
    """R = lambda R + x x', then w += e R^-1 x."""

    def __init__(self, taps: int, *, forgetting: float, regularisation: float = 1.0) -> None:
        super().__init__(
            taps, forgetting=forgetting, kernel_width=math.inf, regularisation=regularisation
        )
