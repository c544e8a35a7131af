"""The textbook baseline: normalised least mean squares, per bin. Double talk upsets it."""

from collections.abc import Callable
from dataclasses import dataclass

from aec import fourier
from aec.cancellers.partitioned import (
    PARTITION_BLOCKS,
    Filter,
    PartitionedCanceller,
    Spectra,
    gradient,
    past,
    room_prior,
)
from aec.compiled import Floats, bind, f32, kernel, pack, step, zeros
from aec.vector import clear

STEP = 0.8
PRIOR_DECAY = 0.55  # of the step from one partition to the next, as a room's echo decays
LEVEL_MEMORY = f32(0.98)
REGULARISATION = f32(0.1)  # of a bin's usual power: the step fades where the far end does
FLOOR_SHARE = f32(1e-4)  # of the mean over all bins


@dataclass
class Normalised:
    inputs: Spectra  # X
    spacing: int  # partition k's X lies this many times k back in `inputs`
    prior: Floats
    steps: Floats  # mu, per bin
    error: Floats  # E
    power: Floats  # sum_k prior |X|^2
    usual: Floats  # its slow average
    inverse: Floats


def make_normalised(inputs: Spectra, spacing: int, partitions: int, bins: int) -> Normalised:
    prior, steps = room_prior(partitions, PRIOR_DECAY), zeros(bins) + f32(STEP)
    return pack(Normalised(inputs, spacing, prior, steps, zeros(2, bins), *zeros(3, bins)))


@step
def measure(state: Normalised, fir: Filter, error: Floats) -> None:
    """Find E and the far end's power."""
    power = state.power
    fourier.forward(fir.plan, error, state.error)
    clear(power)
    for k in range(len(state.prior)):
        prior = state.prior[k]
        for channel in range(fir.weights.shape[1]):
            x = past(state.inputs, k * state.spacing, channel)
            for f in range(fir.bins_used[k]):
                power[f] += prior * (x[0, f] ** 2 + x[1, f] ** 2)


@step
def update(state: Normalised, fir: Filter, leakage: float) -> None:
    """W += mu prior (conj(X) E / sum_k prior |X|^2 - leakage W)."""
    power, usual, inverse, e = state.power, state.usual, state.inverse, state.error
    total, steps = f32(0), state.steps
    for f in range(len(power)):
        usual[f] = LEVEL_MEMORY * usual[f] + (f32(1) - LEVEL_MEMORY) * power[f] + f32(1e-10)
        total += usual[f]
    floor = FLOOR_SHARE * total / f32(len(power))
    for f in range(len(power)):
        inverse[f] = steps[f] / (power[f] + REGULARISATION * usual[f] + floor)
    for k in range(len(state.prior)):
        prior = state.prior[k]
        for channel in range(fir.weights.shape[1]):
            w, x = fir.weights[k, channel], past(state.inputs, k * state.spacing, channel)
            for f in range(fir.bins_used[k]):
                gain, (real, imag) = prior * inverse[f], gradient(x, e, f)
                leak = leakage * power[f]
                w[0, f] += gain * (real - leak * w[0, f])
                w[1, f] += gain * (imag - leak * w[1, f])


@kernel
def _adapt(state: Normalised, fir: Filter) -> None:
    measure(state, fir, fir.error)
    update(state, fir, f32(0))


class Nlms(PartitionedCanceller):
    def _bind_adapt(self) -> Callable[[], None]:
        partitions, _, _, bins = self._weights.shape
        state = make_normalised(self._spectra, PARTITION_BLOCKS, partitions, bins)
        return bind(_adapt, state, self._filter)
