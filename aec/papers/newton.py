"""The one-sample Newton filters with a known correlation matrix (eqs. 2 and 23)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from aec.compiled import kernel
from aec.errors import AecError
from aec.papers import checks
from aec.papers.checks import Floats
from aec.papers.correntropy import correntropy
from aec.papers.transversal import MAX_MATRIX_TAPS, AdaptiveFilter, Run, add_scaled, observe


@kernel
def _descend(run: Run, inverse: Floats, step: float, kernel_width: float) -> None:
    for n in range(len(run.desired)):
        x, e = observe(run, n)
        add_scaled(run.weights, step * correntropy(e, kernel_width) * e, np.dot(inverse, x))


class MccNewton(AdaptiveFilter):
    """Eq. 23: w += mu G(e) e R^-1 x, with R = E[x x'] given. O(taps^2) a sample.

    R sets the number of taps. The `step` mu must stay under about 2 / taps.
    """

    def __init__(self, correlation: ArrayLike, *, step: float, kernel_width: float) -> None:
        self._inverse = _invert(np.asarray(correlation, dtype=np.float64))
        super().__init__(len(self._inverse))
        self.step = checks.non_negative("step", step)
        self.kernel_width = checks.positive("kernel_width", kernel_width)

    def _adapt(self, run: Run) -> None:
        _descend(run, self._inverse, self.step, self.kernel_width)


class LmsNewton(MccNewton):
    """Eq. 2: w += mu e R^-1 x, with R = E[x x'] given."""

    def __init__(self, correlation: ArrayLike, *, step: float) -> None:
        super().__init__(correlation, step=step, kernel_width=math.inf)


def _invert(correlation: Floats) -> Floats:
    if correlation.ndim != 2 or correlation.shape[0] != correlation.shape[1]:
        raise AecError(f"correlation has shape {correlation.shape}; pass a taps x taps matrix")
    checks.count("taps", len(correlation), most=MAX_MATRIX_TAPS)
    symmetric = np.isfinite(correlation).all() and np.allclose(correlation, correlation.T)
    if not symmetric or np.linalg.eigvalsh(correlation)[0] <= 0:
        raise AecError("correlation is not symmetric and positive definite; pass E[x x']")
    return np.asarray(np.linalg.inv(correlation), dtype=np.float64)
