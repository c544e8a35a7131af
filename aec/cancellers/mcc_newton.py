"""MCC-Newton at room scale: a correntropy-weighted gradient times an inverse Hessian.

After Yue, Qu, Zhao and Wang (2020), eq. 17; docs/mcc-newton.md derives this block form. Per
partition and bin, W are the weights, X the far end, E the weighted error and P the inverse Hessian.
"""

from dataclasses import dataclass

import numpy as np

from aec import fourier
from aec.cancellers.autoregressive import Envelope, fit, make_envelope
from aec.cancellers.partitioned import (
    Filter,
    PartitionedCanceller,
    descend,
    far_spectrum,
)
from aec.compiled import TINY, Floats, bind, f32, kernel, pack, step, zeros
from aec.vector import clear, exp

KERNEL_WIDTH = f32(4)  # beta, in robust standard deviations of the error
NOISE_MEMORY = f32(0.5)
NOISE_WEIGHT = f32(3)
SHRINK = f32(0.25)
FORGETTING = f32(1e-4)
AR_SHARE = f32(0.2)
AR_UPDATES = 4
PRIOR_DECAY = 0.5
SURPRISE_BINS = slice(16, 336)
SURPRISE_PARTITIONS = 2
SURPRISE_MEMORY = f32(0.9)
SURPRISE_CHANCE = 0.12
SURPRISE_GAIN = 10.0
LEVEL_MEMORY = 0.9
START_UPDATES = 10
START_GAIN = 1.0
LOADED_DOUBT = 0.01
MOST_DOUBT = 1e4


@dataclass
class Newton:
    doubt: Floats  # P: (partitions, channels, bins)
    prior: Floats  # how a room's energy is spread over the partitions
    weighted: Floats  # N zeros, then the weighted error
    error: Floats  # E
    noise: Floats  # S: the smoothed power of E
    misfit: Floats  # U = sum_k P |X|^2: the power that E is expected to hold of echo
    far_power: Floats  # sum_k prior |X|^2
    inverse: Floats  # 1 / D
    gain: Floats
    envelope: Envelope
    trend: Floats  # (partitions, channels, 3, bins): smoothed normalised gradient, and its power
    error_level: float = 0.0
    far_level: float = 0.0
    surprise: float = 0.0
    fresh_updates: int = START_UPDATES
    updates: int = 0


@step
def _weigh_by_correntropy(error: Floats, weighted: Floats) -> None:
    """e exp(-e^2 / 2 beta^2), with beta from a low-order moment that impulses hardly move."""
    root = f32(0)
    for i in range(len(error)):
        root += np.sqrt(abs(error[i]))
    deviation = f32(1.48) * (root / f32(len(error))) ** 2
    scale = f32(-0.5) / ((KERNEL_WIDTH * deviation) ** 2 + TINY)
    for i in range(len(error)):
        weighted[i] = error[i] * exp(max(scale * error[i] ** 2, f32(-20)))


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
def _doubt_floor(state: Newton, fir: Filter) -> float:
    """The least that P should be, judged by how steadily the gradient points one way."""
    e, far_power = state.error[:, 16:336], state.far_power[16:336]
    steady, total = f32(0), TINY
    error_level, far_level = f32(0), f32(0)
    weight = state.gain
    for f in range(len(far_power)):
        power = e[0, f] ** 2 + e[1, f] ** 2
        weight[f] = f32(1) / np.sqrt(far_power[f] * state.noise[16 + f] + TINY)
        error_level += power * f32(np.int32(f + 16))
        far_level += far_power[f] * f32(np.int32(f + 16))
    for k in range(len(state.trend)):
        for channel in range(state.trend.shape[1]):
            x, trend = far_spectrum(fir, k, channel), state.trend[k, channel]
            xr, xi, er, ei = (
                x[0, 16:336],
                x[1, 16:336],
                state.error[0, 16:336],
                state.error[1, 16:336],
            )
            for f in range(len(xr)):
                real = weight[f] * (xr[f] * er[f] + xi[f] * ei[f])
                imag = weight[f] * (xr[f] * ei[f] - xi[f] * er[f])
                size = np.sqrt(real * real + imag * imag)
                trend[0, f] += (f32(1) - SURPRISE_MEMORY) * (real + f32(1e-12) - trend[0, f])
                trend[1, f] += (f32(1) - SURPRISE_MEMORY) * (imag + f32(1e-12) - trend[1, f])
                trend[2, f] += (f32(1) - SURPRISE_MEMORY) * (size + f32(1e-6) - trend[2, f])
                steady += trend[0, f] ** 2 + trend[1, f] ** 2
                total += trend[2, f] ** 2
    state.surprise = steady / total
    state.error_level += (1 - LEVEL_MEMORY) * (error_level + 1e-20 - state.error_level)
    state.far_level += (1 - LEVEL_MEMORY) * (far_level + 1e-20 - state.far_level)
    share = min(SURPRISE_GAIN * max(state.surprise - SURPRISE_CHANCE, 0) ** 2, 1)
    if state.fresh_updates and far_level > 1e-2:
        state.fresh_updates -= 1
        share = START_GAIN
    return min(2 * share * state.error_level / (state.far_level + 1e-2), MOST_DOUBT)


@kernel
def _adapt(state: Newton, fir: Filter) -> None:
    size, block = len(fir.mic_window), len(fir.mic)
    for start in range(size, 2 * size, block):
        _weigh_by_correntropy(
            fir.error[start : start + block], state.weighted[start : start + block]
        )
    e, noise, misfit, inverse, gain = (
        state.error,
        state.noise,
        state.misfit,
        state.inverse,
        state.gain,
    )
    fourier.forward(fir.plan, state.weighted, e)
    for f in range(len(noise)):
        noise[f] = (
            NOISE_MEMORY * noise[f] + (f32(1) - NOISE_MEMORY) * (e[0, f] ** 2 + e[1, f] ** 2) + TINY
        )
    _expect_misfit(state, fir)
    floor = f32(_doubt_floor(state, fir))
    if state.updates % AR_UPDATES == 0:
        fit(state.envelope, misfit)
    state.updates += 1
    envelope = state.envelope.power
    for f in range(len(noise)):
        expected = misfit[f] + AR_SHARE * max(envelope[f] - misfit[f], f32(0))
        inverse[f] = f32(1) / (expected + NOISE_WEIGHT * noise[f] + f32(1e-14))
    for k in range(len(state.doubt)):
        least = floor * state.prior[k] + f32(1e-12)
        for channel in range(state.doubt.shape[1]):
            p, x, w = (
                state.doubt[k, channel],
                far_spectrum(fir, k, channel),
                fir.weights[k, channel],
            )
            for f in range(fir.bins_used[k]):
                gain[f] = p[f] * inverse[f]
                learned = SHRINK * gain[f] * (x[0, f] ** 2 + x[1, f] ** 2)
                drifted = FORGETTING * (w[0, f] ** 2 + w[1, f] ** 2 - p[f])
                p[f] = max(p[f] * (f32(1) - learned) + drifted, least)
            descend(fir, k, channel, x, e, gain)


@kernel
def _start_afresh(state: Newton) -> None:
    state.fresh_updates = START_UPDATES
    state.error_level = state.far_level = 0.0


class MccNewton(PartitionedCanceller):
    def __init__(self, *, rate: int, block_size: int, far_channels: int, tail_ms: float) -> None:
        super().__init__(
            rate=rate, block_size=block_size, far_channels=far_channels, tail_ms=tail_ms
        )
        partitions, _, _, bins = self._weights.shape
        prior = PRIOR_DECAY ** (np.arange(partitions) * min(1, 10 / partitions))
        self._doubt = zeros(partitions, far_channels, bins)
        self._prior = (prior / prior.sum()).astype(np.float32)
        self.state = state = pack(
            Newton(
                self._doubt,
                self._prior,
                weighted=zeros(2 * self._size),
                error=zeros(2, bins),
                noise=zeros(bins),
                misfit=zeros(bins),
                far_power=zeros(bins),
                inverse=zeros(bins),
                gain=zeros(bins),
                envelope=make_envelope(bins),
                trend=zeros(SURPRISE_PARTITIONS, far_channels, 3, 320),
            )
        )
        self._adapt = bind(_adapt, state, self._filter)
        self._start_afresh = bind(_start_afresh, state)

    def load(self, path: Floats | None, far_history: Floats) -> None:
        super().load(path, far_history)
        power = np.square(self._weights).sum(axis=2)
        self._doubt[...] = LOADED_DOUBT * (power + power.mean(axis=2, keepdims=True)) / 2
        if path is None:
            self._start_afresh()
