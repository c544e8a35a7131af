"""MCC-Newton at room scale: a correntropy-weighted gradient times an inverse Hessian.

After Yue, Qu, Zhao and Wang (2020), eq. 17; docs/mcc-newton.md derives this block form. Per
partition and bin, W are the weights, X the far end, E the weighted error and P the inverse Hessian.
P is also the filter's doubt: the expected square of the weight's own error.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aec import fourier
from aec.cancellers.autoregressive import Envelope, fit, make_envelope
from aec.cancellers.doubt import Levels, bound_doubt
from aec.cancellers.partitioned import (
    PARTITION_BLOCKS,
    Filter,
    PartitionedCanceller,
    far_spectrum,
    gradient,
    room_prior,
)
from aec.cancellers.surprise import Surprise, assess, make_surprise
from aec.compiled import TINY, Floats, bind, f32, kernel, pack, step, zeros
from aec.vector import clear, dot, exp

KERNEL_WIDTH = 4.0  # beta, in deviations of the error: speech passes and impulses do not
AR_SHARE = 0.05  # of the valleys under the AR envelope that is filled; more costs double talk
AR_UPDATES = 8  # between fits
NOISE_RATE = f32(0.5)  # S must catch a talker's first syllable
NOISE_WEIGHT = f32(3)  # c: half of each frame is zeros, and frames overlap
SHRINK = f32(0.25)  # of what an update would teach, were all bins and frames independent
FORGETTING = 5e-5  # of a weight's power, per update: the room's slow change
KEPT = f32(1 - 5e-5)  # of a weight: or those that no sound tests would grow for hours
SURPRISE_FORGETTING = 2.0
PRIOR_DECAY = 0.45  # per partition: 87 dB/s
EXCESS_DOUBT = 2.0  # over its ceiling
LEAST_POWER = f32(1e-14)


@dataclass
class Newton:
    doubt: Floats  # P: (partitions, channels, bins)
    prior: Floats  # how a room's energy is spread over the partitions
    weighted: Floats  # N zeros, then the weighted error
    error: Floats  # E
    noise: Floats  # S: the smoothed power of E
    misfit: Floats  # U = sum_k P |X|^2: the echo that E is expected to hold
    far_power: Floats  # sum_k prior |X|^2
    inverse: Floats  # 1 / D
    envelope: Envelope
    surprise: Surprise
    levels: Levels
    kernel_width: float
    ar_share: float
    updates: int = 0
    ceiling: float = 0.0  # of P, in the last update


@step
def _weigh_by_correntropy(error: Floats, weighted: Floats, width: float) -> None:
    """e exp(-e^2 / 2 beta^2), with beta from a low-order moment that impulses hardly move."""
    root = f32(0)
    for i in range(len(error)):
        root += np.sqrt(abs(error[i]))
    deviation = f32(1.48) * (root / f32(len(error))) ** 2
    scale = f32(-0.5) / ((width * deviation) ** 2 + TINY)
    for i in range(len(error)):
        weighted[i] = error[i] * exp(max(scale * error[i] ** 2, f32(-20)))


@step
def _transform_error(state: Newton, fir: Filter) -> None:
    size, block, e, noise = len(fir.mic_window), len(fir.mic), state.error, state.noise
    for start in range(size, 2 * size, block):
        part = slice(start, start + block)
        _weigh_by_correntropy(fir.error[part], state.weighted[part], state.kernel_width)
    fourier.forward(fir.plan, state.weighted, e)
    for f in range(len(noise)):
        noise[f] += NOISE_RATE * (e[0, f] ** 2 + e[1, f] ** 2 + TINY - noise[f])


@step
def _expect_misfit(state: Newton, fir: Filter) -> None:
    misfit, far_power = state.misfit, state.far_power
    clear(misfit)
    clear(far_power)
    for k in range(len(state.doubt)):
        prior = state.prior[k]
        for channel in range(state.doubt.shape[1]):
            p, x = state.doubt[k, channel], far_spectrum(fir, k, channel)
            for f in range(fir.bins_used[k]):
                power = x[0, f] ** 2 + x[1, f] ** 2
                misfit[f] += p[f] * power
                far_power[f] += prior * power


@step
def _normalise(state: Newton) -> None:
    """D = U + c S, with U raised toward its AR envelope between the far end's harmonics."""
    misfit, noise, inverse, envelope = (
        state.misfit,
        state.noise,
        state.inverse,
        state.envelope.power,
    )
    if state.updates % AR_UPDATES == 0:
        fit(state.envelope, misfit)
    state.updates += 1
    share = state.ar_share
    for f in range(len(noise)):
        expected = misfit[f] + share * max(envelope[f] - misfit[f], f32(0))
        inverse[f] = f32(1) / (expected + NOISE_WEIGHT * noise[f] + LEAST_POWER)


@step
def _redundancy(windows: Floats, channel: int) -> float:
    """How many channels carry this one's signal. Each learns as much as all of them together."""
    own, count = windows[channel], f32(1)
    for other in range(len(windows)):
        if other != channel:
            theirs = windows[other]
            count += dot(own, theirs) ** 2 / (dot(own, own) * dot(theirs, theirs) + TINY)
    return count


@step
def _update(state: Newton, fir: Filter, floor: float, ceiling: float) -> None:
    """W += P conj(X) E / D. P shrinks by what that taught, and grows as the room may change."""
    surprise, span = state.surprise.excess, 0.5 if fir.hurried else 1.0
    forgetting = f32(span * (FORGETTING + SURPRISE_FORGETTING * surprise**2))
    growth, e, inverse = f32(1 + span * surprise), state.error, state.inverse
    for channel in range(state.doubt.shape[1]):
        shrink = SHRINK * _redundancy(fir.spectra.window, channel)
        for k in range(len(state.doubt)):
            least = f32(floor * state.prior[k]) + LEAST_POWER
            most = f32(ceiling * state.prior[k]) + LEAST_POWER
            p, w = state.doubt[k, channel], fir.weights[k, channel]
            x = far_spectrum(fir, k, channel)
            for f in range(fir.bins_used[k]):
                gain, (real, imag) = p[f] * inverse[f], gradient(x, e, f)
                real, imag = KEPT * w[0, f] + gain * real, KEPT * w[1, f] + gain * imag
                learned = shrink * gain * (x[0, f] ** 2 + x[1, f] ** 2)
                doubt = p[f] * (growth - learned) + forgetting * (real * real + imag * imag)
                w[0, f], w[1, f], p[f] = real, imag, min(max(doubt, least), most)


@step
def _distrust(state: Newton, fir: Filter, ceiling: float, keep: float) -> None:
    """Shrink all weights to `keep`, and further those learned under far too much doubt."""
    for k in range(len(state.doubt)):
        most = f32(EXCESS_DOUBT * ceiling * state.prior[k]) + LEAST_POWER
        for channel in range(state.doubt.shape[1]):
            p, w = state.doubt[k, channel], fir.weights[k, channel]
            for f in range(len(p)):
                scale = f32(keep) * min(most / (p[f] + TINY), f32(1))
                w[0, f] *= scale
                w[1, f] *= scale


@kernel
def _adapt(state: Newton, fir: Filter) -> None:
    _transform_error(state, fir)
    _expect_misfit(state, fir)
    if fir.blocks % PARTITION_BLOCKS == 0:
        assess(state.surprise, fir, state.error, state.far_power, state.noise)
    _normalise(state)
    floor, ceiling, keep = bound_doubt(state.levels, fir, state.surprise.excess)
    if keep < 1 or EXCESS_DOUBT * ceiling < state.ceiling:
        _distrust(state, fir, ceiling, keep)
    state.ceiling = ceiling
    _update(state, fir, floor, ceiling)


@kernel
def _forget_levels(levels: Levels) -> None:
    levels.mic = levels.error = levels.far = levels.far_peak = levels.mic_peak = 0.0


class MccNewton(PartitionedCanceller):
    """A subclass may change `kernel_width` or `ar_share` to study what each part gives."""

    kernel_width = KERNEL_WIDTH
    ar_share = AR_SHARE

    def _bind_adapt(self) -> Callable[[], None]:
        partitions, channels, _, bins = self._weights.shape
        self._doubt, levels = zeros(partitions, channels, bins), pack(Levels())
        self._forget_levels = bind(_forget_levels, levels)
        state = Newton(
            self._doubt,
            room_prior(partitions, PRIOR_DECAY),
            weighted=zeros(2 * self._size),
            error=zeros(2, bins),
            noise=zeros(bins),
            misfit=zeros(bins),
            far_power=zeros(bins),
            inverse=zeros(bins),
            envelope=make_envelope(bins),
            surprise=make_surprise(channels),
            levels=levels,
            kernel_width=f32(self.kernel_width),
            ar_share=f32(self.ar_share),
        )
        return bind(_adapt, pack(state), self._filter)

    def load(self, path: Floats | None, far_history: Floats, misfit: float) -> None:
        super().load(path, far_history, misfit)
        power = self._weights[:, :, 0] ** 2 + self._weights[:, :, 1] ** 2
        self._doubt[...] = misfit * (power + power.mean(axis=2, keepdims=True)) / 2
        if path is None:
            self._forget_levels()
