"""The density transform (section 2.1 of its paper) and its adaptive filter (eq. 5)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from aec.compiled import kernel
from aec.papers import checks
from aec.papers.checks import Floats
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

Quantile = Callable[[Floats], Floats]

# The paper asks only for "a sufficient low p". This moment exists even for Cauchy signals.
MOMENT_ORDER = 0.5


def density_transform(
    samples: ArrayLike, quantile: Quantile = ndtri, *, moment_order: float = MOMENT_ORDER
) -> Floats:
    """Give `samples` the law whose inverse distribution function is `quantile` (normal by default).

    Rank m of N goes to quantile((m - 1/2) / N); the paper's m / N would send the top rank to
    infinity. Equal samples share their mean rank. The result is scaled to the samples' p-norm,
    where p is `moment_order`.
    """
    x = checks.signal("samples", samples)
    p = checks.positive("moment_order", moment_order, most=2)
    ordered = np.sort(x)
    below, up_to = np.searchsorted(ordered, x, "left"), np.searchsorted(ordered, x, "right")
    shaped = checks.signal("the result of quantile", quantile((below + up_to) / (2 * len(x))))
    if not shaped.any():
        return shaped
    return shaped * (np.sum(np.abs(x) ** p) / np.sum(np.abs(shaped) ** p)) ** (1 / p)


def _unit_quantiles(window: int) -> Floats:
    """Normal quantiles of the ranks 1, 1.5, ... N, scaled to a p-norm of 1 over the whole ranks."""
    quantiles = ndtri(np.arange(1, 2 * window) / (2 * window))
    return quantiles / np.sum(np.abs(quantiles[::2]) ** MOMENT_ORDER) ** (1 / MOMENT_ORDER)


@kernel
def _transform(recent: Floats, quantiles: Floats, time: int, sample: float) -> float:
    """g(sample): its transform among the last N, which `recent` rings with their |x|^p."""
    values, moments = recent[0], recent[1]
    values[time % len(values)] = sample
    moments[time % len(values)] = abs(sample) ** MOMENT_ORDER
    below = up_to = 0
    for i in range(len(values)):
        below += values[i] < sample
        up_to += values[i] <= sample
    return quantiles[below + up_to - 1] * moments.sum() ** (1 / MOMENT_ORDER)


@kernel
def _transform_stream(recent: Floats, quantiles: Floats, time: int, samples: Floats) -> Floats:
    shaped = np.empty(len(samples))
    for n in range(len(samples)):
        shaped[n] = _transform(recent, quantiles, time + n, samples[n])
    return shaped


@kernel
def _descend(
    run: Run,
    shaped_past: Floats,
    recent_errors: Floats,
    quantiles: Floats,
    time: int,
    step: float,
    normalised: bool,
    regularisation: float,
) -> None:
    for n in range(len(run.desired)):
        _, e = observe(run, n)
        shaped_x = regressor(run, shaped_past, n)
        gain = step * _transform(recent_errors, quantiles, time + n, e)
        if normalised:
            gain /= dot(shaped_x, shaped_x) + regularisation
        add_scaled(run.weights, gain, shaped_x)


class DensityFilter(AdaptiveFilter):
    """Eq. 5, with its sign corrected: w += mu g(x) g(e). O(taps + window) a sample.

    g takes each sample, as it arrives, to a normal law by its rank among the last `window` of its
    signal, and restores that window's scale. As published, the right `step` mu depends on the
    signal's level; `normalised` divides it by g(x)'g(x) + `regularisation`, which ends that.
    """

    def __init__(
        self,
        taps: int,
        *,
        step: float,
        window: int,
        normalised: bool = False,
        regularisation: float = 1e-6,
    ) -> None:
        super().__init__(taps)
        self.step = checks.non_negative("step", step)
        self.normalised = bool(normalised)
        self.regularisation = checks.positive("regularisation", regularisation)
        self._quantiles = _unit_quantiles(checks.count("window", window, least=2, most=MAX_TAPS))
        self._recent_inputs, self._recent_errors = np.zeros((2, 2, window))
        self._shaped_inputs = DelayLine(taps - 1)
        self._time = 0

    def _adapt(self, run: Run) -> None:
        inputs = run.past[: len(run.desired)][::-1].copy()
        shaped = _transform_stream(self._recent_inputs, self._quantiles, self._time, inputs)
        _descend(
            run,
            self._shaped_inputs.push(shaped),
            self._recent_errors,
            self._quantiles,
            self._time,
            self.step,
            self.normalised,
            self.regularisation,
        )
        self._time += len(inputs)
