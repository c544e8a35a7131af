"""The partitioned frequency-domain FIR filter that our cancellers adapt.

The echo path is cut into partitions of N = 40 ms, one set per far channel, and convolved by
overlap-save with FFTs of 2N. The filter runs every 10 ms and adapts every 20 ms, on the error of
the last N samples. Long partitions resolve a voice's harmonics, which is what lets a per-bin step
stand in for the inverse correlation matrix.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aec import fourier
from aec.compiled import Floats, bind, kernel, pack, step, zeros
from aec.vector import clear, copy, slide

PARTITION_BLOCKS = 4
ADAPT_BLOCKS = 2
BIN_HZ = 12.5
WIDE_BINS = 800  # 10 kHz
WIDE_PARTITIONS = 4  # air and walls absorb the rest of the band within 160 ms


@dataclass
class Spectra:
    """The spectra X of a signal's recent 2N-sample windows, newest at `newest`."""

    window: Floats  # (channels, 2N)
    ring: Floats  # (slots, channels, 2, bins)
    newest: int = 0


@dataclass
class Filter:
    mic: Floats  # this block's input and output
    far: Floats
    out: Floats
    plan: fourier.Plan
    spectra: Spectra
    weights: Floats  # W: (partitions, channels, 2, bins)
    bins_used: NDArray[np.int64]  # per partition
    mic_window: Floats  # N samples
    error: Floats  # e: N zeros, then the error of the last N samples
    spectrum: Floats  # scratch
    samples: Floats  # scratch
    blocks: int = 0  # since the start or the last load
    constrained: int = 0


def make_spectra(slots: int, channels: int, size: int) -> Spectra:
    return pack(Spectra(zeros(channels, 2 * size), zeros(slots, channels, 2, size + 1)))


@step
def append(spectra: Spectra, block: Floats) -> None:
    window, count = spectra.window, len(block)
    for channel in range(len(window)):
        row = window[channel]
        copy(row[count:], row)
        newest = row[len(row) - count :]
        for i in range(count):
            newest[i] = block[i, channel]


@step
def transform(spectra: Spectra, plan: fourier.Plan) -> None:
    spectra.newest = (spectra.newest + 1) % len(spectra.ring)
    for channel in range(len(spectra.window)):
        fourier.forward(plan, spectra.window[channel], spectra.ring[spectra.newest, channel])


@step
def past(spectra: Spectra, age: int, channel: int) -> Floats:
    slot = spectra.newest - age
    return spectra.ring[slot if slot >= 0 else slot + len(spectra.ring), channel]


@step
def far_spectrum(fir: Filter, partition: int, channel: int) -> Floats:
    return past(fir.spectra, partition * PARTITION_BLOCKS, channel)


@kernel
def subtract_echo(fir: Filter) -> bool:
    """e = d - sum_k W X. Returns whether it is time to adapt."""
    append(fir.spectra, fir.far)
    transform(fir.spectra, fir.plan)
    slide(fir.mic_window, fir.mic)
    echo, weights = fir.spectrum, fir.weights
    clear(echo[0])
    clear(echo[1])
    for k in range(len(weights)):
        for channel in range(weights.shape[1]):
            w, x = weights[k, channel], far_spectrum(fir, k, channel)
            for f in range(fir.bins_used[k]):
                real = w[0, f] * x[0, f] - w[1, f] * x[1, f]
                imag = w[0, f] * x[1, f] + w[1, f] * x[0, f]
                echo[0, f] += real
                echo[1, f] += imag
    fourier.inverse(fir.plan, echo, fir.samples)
    mic, size = fir.mic_window, len(fir.mic_window)
    error, estimate = fir.error[size:], fir.samples[size:]
    for i in range(size):
        error[i] = mic[i] - estimate[i]
    copy(error[size - len(fir.out) :], fir.out)
    fir.blocks += 1
    return fir.blocks >= PARTITION_BLOCKS and fir.blocks % ADAPT_BLOCKS == 0


@step
def descend(fir: Filter, k: int, channel: int, x: Floats, error: Floats, gain: Floats) -> None:
    """W += gain conj(X) E, for one partition."""
    w = fir.weights[k, channel]
    for f in range(fir.bins_used[k]):
        real = gain[f] * (x[0, f] * error[0, f] + x[1, f] * error[1, f])
        imag = gain[f] * (x[0, f] * error[1, f] - x[1, f] * error[0, f])
        w[0, f] += real
        w[1, f] += imag


@kernel
def constrain_next(fir: Filter) -> None:
    """Cut one partition back to N taps. The first changes most, so it gets every third turn."""
    weights, turn = fir.weights, fir.constrained
    fir.constrained += 1
    k = 0 if turn % 3 == 0 else 1 + (turn - turn // 3 - 1) % (len(weights) - 1)
    for channel in range(weights.shape[1]):
        fourier.inverse(fir.plan, weights[k, channel], fir.samples)
        clear(fir.samples[len(fir.mic_window) :])
        fourier.forward(fir.plan, fir.samples, weights[k, channel])


@kernel
def _reload(fir: Filter, history: Floats) -> None:
    block = len(fir.mic)
    for start in range(0, len(history), block):
        append(fir.spectra, history[start : start + block])
        transform(fir.spectra, fir.plan)
    fir.blocks = 0  # the microphone window no longer matches: wait until it has refilled


class PartitionedCanceller:
    """All of a canceller but its update rule, which a subclass supplies as `_adapt`."""

    _adapt: Callable[[], None]

    def __init__(self, *, rate: int, block_size: int, far_channels: int, tail_ms: float) -> None:
        size = self._size = PARTITION_BLOCKS * block_size
        partitions = max(2, round(tail_ms * rate / 1000 / size))
        bins_used = np.full(partitions, size + 1, np.int64)
        bins_used[WIDE_PARTITIONS:] = min(size + 1, WIDE_BINS)
        self._mic, self._out = zeros(block_size), zeros(block_size)
        self._far = zeros(block_size, far_channels)
        self._weights = zeros(partitions, far_channels, 2, size + 1)
        self._filter = pack(
            Filter(
                self._mic,
                self._far,
                self._out,
                fourier.plan(2 * size),
                make_spectra((partitions - 1) * PARTITION_BLOCKS + 1, far_channels, size),
                self._weights,
                bins_used,
                mic_window=zeros(size),
                error=zeros(2 * size),
                spectrum=zeros(2, size + 1),
                samples=zeros(2 * size),
            )
        )
        self.history_frames = (partitions + 1) * size
        self._history = zeros(self.history_frames, far_channels)
        self._subtract_echo = bind(subtract_echo, self._filter)
        self._constrain_next = bind(constrain_next, self._filter)
        self._reload = bind(_reload, self._filter, self._history)

    def process(self, mic: Floats, far: Floats) -> Floats:
        self._mic[...] = mic
        self._far[...] = far
        if self._subtract_echo():
            self._adapt()
            self._constrain_next()
        return self._out

    def echo_path(self) -> Floats:
        taps = np.fft.irfft(self._weights[:, :, 0] + 1j * self._weights[:, :, 1])[..., : self._size]
        return taps.transpose(0, 2, 1).reshape(-1, self._far.shape[1])

    def load(self, path: Floats | None, far_history: Floats) -> None:
        self._weights[...] = 0
        if path is not None:
            partitions = path.reshape(-1, self._size, path.shape[1]).transpose(0, 2, 1)
            spectra = np.fft.rfft(partitions, 2 * self._size)
            self._weights[:, :, 0], self._weights[:, :, 1] = spectra.real, spectra.imag
        self._history[...] = far_history
        self._reload()
