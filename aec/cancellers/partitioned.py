"""The partitioned frequency-domain FIR filter that our cancellers adapt.

The echo path is cut into partitions of N = 40 ms, one set per far channel, and convolved by
overlap-save with FFTs of 2N. The filter runs every 10 ms and adapts on the error of the last N
samples: every 20 ms, or every 10 ms while it is hurried.

Long partitions resolve a voice's harmonics, which is what lets a per-bin step
stand in for the inverse correlation matrix.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aec import fourier
from aec.compiled import Floats, bind, kernel, pack, padded, step, zeros
from aec.vector import clear, copy, is_silent, slide

PARTITION_BLOCKS = 4
ADAPT_BLOCKS = 2
CONSTRAIN_BLOCKS = 4  # more often gains 0.1 dB
HURRIED_CONSTRAINTS = 2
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
    silent_blocks: int = 0  # of far end, in a row
    constrained: int = 0
    hurried: bool = False  # adapt in every block, and constrain more


def room_prior(partitions: int, decay: float) -> Floats:
    """How a room's echo is spread over the partitions. A long tail is expected to decay slowly."""
    prior = decay ** (np.arange(partitions) * min(1, 10 / partitions))
    return (prior / prior.sum()).astype(np.float32)


def make_spectra(slots: int, channels: int, size: int) -> Spectra:
    return pack(Spectra(zeros(channels, 2 * size), zeros(slots, channels, 2, padded(size + 1))))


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
    slide(fir.mic_window, fir.mic)
    fir.blocks += 1
    fir.silent_blocks = fir.silent_blocks + 1 if is_silent(fir.far) else 0
    if fir.silent_blocks > (len(fir.weights) + 1) * PARTITION_BLOCKS:  # every X is silent too
        copy(fir.mic, fir.out)
        return False
    for _ in range(HURRIED_CONSTRAINTS if fir.hurried else fir.blocks % CONSTRAIN_BLOCKS == 1):
        _constrain_next(fir)
    transform(fir.spectra, fir.plan)
    _convolve(fir, fir.samples)
    mic, size = fir.mic_window, len(fir.mic_window)
    error, estimate = fir.error[size:], fir.samples[size:]
    for i in range(size):
        error[i] = mic[i] - estimate[i]
    copy(error[size - len(fir.out) :], fir.out)
    return fir.blocks >= PARTITION_BLOCKS and (fir.hurried or fir.blocks % ADAPT_BLOCKS == 0)


@step
def _convolve(fir: Filter, result: Floats) -> None:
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
    fourier.inverse(fir.plan, echo, result)


@step
def gradient(x: Floats, error: Floats, f: int) -> tuple[float, float]:
    """conj(X) E in one bin."""
    real = x[0, f] * error[0, f] + x[1, f] * error[1, f]
    return real, x[0, f] * error[1, f] - x[1, f] * error[0, f]


@step
def _constrain_next(fir: Filter) -> None:
    """Cut one partition back to N taps. The first changes most, so it gets every third turn."""
    weights, turn = fir.weights, fir.constrained
    fir.constrained += 1
    k = 0 if turn % 3 == 0 else 1 + (turn - turn // 3 - 1) % (len(weights) - 1)
    for channel in range(weights.shape[1]):
        fourier.inverse(fir.plan, weights[k, channel], fir.samples)
        clear(fir.samples[len(fir.mic_window) :])
        fourier.forward(fir.plan, fir.samples, weights[k, channel])


@kernel
def _to_taps(fir: Filter, taps: Floats) -> None:
    for channel in range(len(taps)):
        for k in range(len(fir.weights)):
            fourier.inverse(fir.plan, fir.weights[k, channel], fir.samples)
            copy(fir.samples[: taps.shape[2]], taps[channel, k])


@kernel
def _reload(fir: Filter, taps: Floats, history: Floats) -> None:
    clear(fir.samples)
    for channel in range(len(taps)):
        for k in range(len(fir.weights)):
            copy(taps[channel, k], fir.samples)
            fourier.forward(fir.plan, fir.samples, fir.weights[k, channel])
    block = len(fir.mic)
    for start in range(0, len(history), block):
        append(fir.spectra, history[start : start + block])
        transform(fir.spectra, fir.plan)
    fir.silent_blocks = 0
    fir.blocks = 0  # the microphone window no longer matches: wait until it has refilled


class PartitionedCanceller(ABC):
    """All of a canceller but its update rule, which a subclass supplies."""

    def __init__(self, *, rate: int, block_size: int, far_channels: int, tail_ms: float) -> None:
        size = self._size = PARTITION_BLOCKS * block_size
        partitions = max(2, round(tail_ms * rate / 1000 / size))
        bins = padded(size + 1)
        bins_used = np.full(partitions, bins, np.int64)
        bins_used[WIDE_PARTITIONS:] = min(bins, WIDE_BINS)
        self._mic, self._out = zeros(block_size), zeros(block_size)
        self._far = zeros(block_size, far_channels)
        self._weights = zeros(partitions, far_channels, 2, bins)
        self._spectra = make_spectra((partitions - 1) * PARTITION_BLOCKS + 1, far_channels, size)
        self._filter = pack(
            Filter(
                self._mic,
                self._far,
                self._out,
                fourier.plan(2 * size),
                self._spectra,
                self._weights,
                bins_used,
                mic_window=zeros(size),
                error=zeros(2 * size),
                spectrum=zeros(2, bins),
                samples=zeros(2 * size),
            )
        )
        self.history_frames = (partitions + 1) * size
        self._history = zeros(self.history_frames, far_channels)
        self._taps = zeros(far_channels, partitions, size)
        self._subtract_echo = bind(subtract_echo, self._filter)
        self._to_taps = bind(_to_taps, self._filter, self._taps)
        self._reload = bind(_reload, self._filter, self._taps, self._history)
        self._adapt = self._bind_adapt()

    @abstractmethod
    def _bind_adapt(self) -> Callable[[], None]:
        """A call that updates the filter's weights from its error."""

    def process(self, mic: Floats, far: Floats) -> Floats:
        self._mic[...] = mic
        self._far[...] = far
        if self._subtract_echo():
            self._adapt()
        return self._out

    def echo_path(self) -> Floats:
        self._to_taps()
        return self._taps.reshape(len(self._taps), -1).T.copy()

    def load(self, path: Floats | None, far_history: Floats, misfit: float) -> None:
        self._taps[...] = 0 if path is None else path.T.reshape(self._taps.shape)
        self._history[...] = far_history
        self._reload()
