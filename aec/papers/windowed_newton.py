"""MCC-Newton over a sliding window (eq. 17)."""

import numpy as np

from aec.compiled import kernel
from aec.papers import checks
from aec.papers.checks import Floats
from aec.papers.correntropy import correntropy
from aec.papers.rls import initial_inverse, update_inverse
from aec.papers.transversal import (
    MAX_TAPS,
    AdaptiveFilter,
    DelayLine,
    Run,
    add_scaled,
    dot,
    observe,
    regressor,
)


@kernel
def _descend(
    run: Run,
    past_desired: Floats,
    inverse: Floats,
    step: float,
    kernel_width: float,
    window: int,
    forgetting: float,
) -> None:
    for n in range(len(run.desired)):
        x, e = observe(run, n)
        update_inverse(inverse, x, correntropy(e, kernel_width), forgetting)
        gradient = np.zeros(len(x))
        for age in range(window):
            x = regressor(run, run.past, n - age)
            e = past_desired[len(run.desired) - 1 - (n - age)] - dot(run.weights, x)
            add_scaled(gradient, forgetting**age * correntropy(e, kernel_width) * e, x)
        add_scaled(run.weights, step, np.dot(inverse, gradient))


class WindowedMccNewton(AdaptiveFilter):
    """Eq. 17: w += mu R^-1 sum_k lambda^k G(e_k) e_k x(n - k), for k below `window`.

    The errors e_k = d(n - k) - w'x(n - k) are those of the present weights, as eq. 14 has it.
    R = lambda R + G(e) x x' is eq. 12's, summed over the whole past from `regularisation` times
    the identity; `forgetting` is lambda. A `window` of 1 with a `step` mu of 1 is MCC-RLS.
    O(taps^2 + window taps) a sample.
    """

    def __init__(
        self,
        taps: int,
        *,
        step: float,
        kernel_width: float,
        window: int,
        forgetting: float,
        regularisation: float = 1.0,
    ) -> None:
        self._window = checks.count("window", window, most=MAX_TAPS)
        super().__init__(taps, extra_memory=window - 1)
        self.step = checks.non_negative("step", step)
        self.kernel_width = checks.positive("kernel_width", kernel_width)
        self.forgetting = checks.positive("forgetting", forgetting, most=1)
        self._inverse = initial_inverse(taps, regularisation)
        self._desired = DelayLine(window - 1)

    def _adapt(self, run: Run) -> None:
        past = self._desired.push(run.desired)
        _descend(
            run, past, self._inverse, self.step, self.kernel_width, self._window, self.forgetting
        )
