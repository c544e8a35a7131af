"""What every published filter shares: a delay line, weights, and the error e = d - w'x."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aec.compiled import kernel
from aec.errors import AecError
from aec.papers import checks
from aec.papers.checks import Floats

MAX_TAPS = 200_000  # 2 s at 96 kHz
MAX_MATRIX_TAPS = 4096  # a taps x taps matrix of 128 MiB
MAX_TRACE_VALUES = 2**27  # 1 GiB of weights


class Run(NamedTuple):
    """One call's arrays, as the kernels see them."""

    weights: Floats
    past: Floats  # the input, newest first, so that each regressor is one contiguous slice
    desired: Floats
    errors: Floats
    weight_track: Floats  # has no rows unless the caller asked for it


class Trace(NamedTuple):
    """Each sample's error, and the weights (samples, taps) that made it."""

    errors: Floats
    weights: Floats


@kernel
def regressor(run: Run, signal: Floats, n: int) -> Floats:
    """x(n), the last `taps` samples up to n, from a signal laid out like `run.past`."""
    newest = len(run.desired) - 1 - n
    return signal[newest : newest + len(run.weights)]


@kernel
def observe(run: Run, n: int) -> tuple[Floats, float]:
    """x(n) and e(n) = d(n) - w'x(n), which is also noted for the caller."""
    x = regressor(run, run.past, n)
    run.errors[n] = run.desired[n] - dot(run.weights, x)
    if len(run.weight_track):
        add_scaled(run.weight_track[n], 1.0, run.weights)
    return x, run.errors[n]


@kernel
def dot(a: Floats, b: Floats) -> float:
    """a'b. BLAS would hand long vectors to a thread pool at every sample."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def add_scaled(target: Floats, gain: float, direction: Floats) -> None:
    """target += gain * direction, without a temporary array."""
    for i in range(len(target)):
        target[i] += gain * direction[i]


class DelayLine:
    """Lays a stream out newest first, followed by the `memory` samples before it."""

    def __init__(self, memory: int) -> None:
        self._older = np.zeros(memory)

    def push(self, samples: Floats) -> Floats:
        past = np.concatenate((samples[::-1], self._older))
        self._older = past[: len(self._older)].copy()
        return past


class AdaptiveFilter(ABC):
    """A float64 FIR filter that adapts at every sample.

    It starts from zero weights and a silent past, and keeps its state between calls, so how a
    signal is cut up never changes the result. Assign to `weights[:]` to start elsewhere.
    """

    def __init__(self, taps: int, *, extra_memory: int = 0) -> None:
        self._weights = np.zeros(checks.count("taps", taps, most=MAX_TAPS))
        self._inputs = DelayLine(taps - 1 + extra_memory)

    @property
    def weights(self) -> Floats:
        return self._weights

    def process(self, inputs: ArrayLike, desired: ArrayLike) -> Floats:
        """Adapt over the input x and desired signal d; return each sample's a priori error."""
        return self._run(inputs, desired, keep_weights=False).errors

    def trace(self, inputs: ArrayLike, desired: ArrayLike) -> Trace:
        """Like `process`, and also return the weights at every sample."""
        return self._run(inputs, desired, keep_weights=True)

    def _run(self, inputs: ArrayLike, desired: ArrayLike, *, keep_weights: bool) -> Trace:
        x, d = checks.signal("inputs", inputs), checks.signal("desired", desired)
        if len(x) != len(d):
            raise AecError(f"inputs has {len(x)} samples and desired {len(d)}; make them equal")
        rows, taps = len(d) if keep_weights else 0, len(self.weights)
        if rows * taps > MAX_TRACE_VALUES:
            raise AecError(f"a trace of {rows} x {taps} weights passes 1 GiB; trace shorter pieces")
        run = Run(self.weights, self._inputs.push(x), d, np.empty(len(d)), np.zeros((rows, taps)))
        self._adapt(run)
        return Trace(run.errors, run.weight_track)

    @abstractmethod
    def _adapt(self, run: Run) -> None:
        """Observe each sample of `run` and update its weights."""
