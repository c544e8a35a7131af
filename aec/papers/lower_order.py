"""The density paper's rivals, built on fractional lower-order moments (its section 3).

All three are w += mu e<a> x<b> / (sum |x|^(a + b) + lambda), where v<p> is sign(v) |v|^p.
`step` is mu and `regularisation` is lambda.
"""

import math

import numpy as np

from aec.compiled import kernel
from aec.papers import checks
from aec.papers.checks import Floats
from aec.papers.transversal import AdaptiveFilter, Run, add_scaled, observe, regressor


@kernel
def _signed_power(value: float, power: float) -> float:
    # Zero stays zero even under the negative power that NLMP takes for p < 1.
    return math.copysign(abs(value) ** power, value) if value else 0.0


@kernel
def _descend(
    run: Run, shaped: Floats, moments: Floats, step: float, power: float, regularisation: float
) -> None:
    for n in range(len(run.desired)):
        _, e = observe(run, n)
        norm = regressor(run, moments, n).sum() + regularisation
        add_scaled(run.weights, step * _signed_power(e, power) / norm, regressor(run, shaped, n))


class _LowerOrderFilter(AdaptiveFilter):
    def __init__(
        self, taps: int, step: float, regularisation: float, error_power: float, input_power: float
    ) -> None:
        super().__init__(taps)
        self.step = checks.non_negative("step", step)
        self.regularisation = checks.positive("regularisation", regularisation)
        self._error_power, self._input_power = float(error_power), input_power

    def _adapt(self, run: Run) -> None:
        shaped = np.sign(run.past) * np.abs(run.past) ** self._input_power
        moments = np.abs(run.past) ** (self._error_power + self._input_power)
        _descend(run, shaped, moments, self.step, self._error_power, self.regularisation)


class Nslmp(_LowerOrderFilter):
    """Normalised symmetric least mean p-norm: w += mu (e x)<p/2> / (sum |x|^p + lambda)."""

    def __init__(self, taps: int, *, step: float, p: float, regularisation: float = 1e-6) -> None:
        checks.positive("p", p, most=2)
        super().__init__(taps, step, regularisation, p / 2, p / 2)


class Nlmp(_LowerOrderFilter):
    """Normalised least mean p-norm: w += mu e<p-1> x / (sum |x|^p + lambda). p = 2 is NLMS."""

    def __init__(self, taps: int, *, step: float, p: float, regularisation: float = 1e-6) -> None:
        checks.positive("p", p, most=2)
        super().__init__(taps, step, regularisation, p - 1, 1)


class Aydin(_LowerOrderFilter):
    """Aydin's method, eq. 4: w += mu e<a> x<(q-1)a> / (sum |x|^(qa) + lambda), with q above 1."""

    def __init__(
        self, taps: int, *, step: float, a: float, q: float, regularisation: float = 1e-6
    ) -> None:
        checks.positive("a", a, most=1)
        super().__init__(taps, step, regularisation, a, checks.positive("q - 1", q - 1) * a)
