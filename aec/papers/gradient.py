"""Gradient descent: LMS, NLMS and MCC-GD."""

import math

from aec.compiled import kernel
from aec.papers import checks
from aec.papers.correntropy import correntropy
from aec.papers.transversal import AdaptiveFilter, Run, add_scaled, dot, observe


@kernel
def _descend(run: Run, step: float, kernel_width: float) -> None:
    for n in range(len(run.desired)):
        x, e = observe(run, n)
        add_scaled(run.weights, step * correntropy(e, kernel_width) * e, x)


@kernel
def _descend_normalised(run: Run, step: float, regularisation: float) -> None:
    for n in range(len(run.desired)):
        x, e = observe(run, n)
        add_scaled(run.weights, step * e / (dot(x, x) + regularisation), x)


class MccGradient(AdaptiveFilter):
    """w += mu G(e) e x, with `step` mu and G of `kernel_width` beta."""

    def __init__(self, taps: int, *, step: float, kernel_width: float) -> None:
        super().__init__(taps)
        self.step = checks.non_negative("step", step)
        self.kernel_width = checks.positive("kernel_width", kernel_width)

    def _adapt(self, run: Run) -> None:
        _descend(run, self.step, self.kernel_width)


class Lms(MccGradient):
    """w += mu e x, with `step` mu."""

    def __init__(self, taps: int, *, step: float) -> None:
        super().__init__(taps, step=step, kernel_width=math.inf)


class Nlms(AdaptiveFilter):
    """w += mu e x / (x'x + delta), with `step` mu and `regularisation` delta."""

    def __init__(self, taps: int, *, step: float, regularisation: float = 1e-6) -> None:
        super().__init__(taps)
        self.step = checks.non_negative("step", step)
        self.regularisation = checks.positive("regularisation", regularisation)

    def _adapt(self, run: Run) -> None:
        _descend_normalised(run, self.step, self.regularisation)
