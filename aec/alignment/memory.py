"""Remembers an echo path that worked, and looks for it again at any delay and volume.

It searches on the low-rate signals, where one look costs four short FFTs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aec import fourier
from aec.alignment.history import FAR, MIC, History, downmix, recent_samples
from aec.compiled import TINY, Floats, bind, f32, kernel, pack, step, zeros
from aec.vector import clear, copy, dot

WINDOW = 768  # low-rate samples of microphone that must match: 190 ms
EARLIEST = 128  # a path's first tap comes before the first arrival, so its lag may be negative
LEAST_MATCH = 0.45  # share of the microphone's power that the path must explain
FINE_STEPS = 32
FINE_REACH = 12
_OFFSETS = np.linspace(-1, 1, 2 * FINE_STEPS + 1)
_DISTANCES = _OFFSETS[:, None] - np.arange(-FINE_REACH, FINE_REACH + 1)
_INTERPOLATOR = np.sinc(_DISTANCES) * np.cos(np.pi / 2 * _DISTANCES / (FINE_REACH + 1)) ** 2


class Match(NamedTuple):
    path: Floats  # at the volume found
    delay: float  # of the path's first tap, in samples
    unexplained: float  # share of the microphone's power


@dataclass
class Search:
    """Path and microphone are both differenced, which sharpens the peak."""

    plan: fourier.Plan
    response: Floats  # the path's spectrum
    echo: Floats  # spectra
    mic: Floats
    samples: Floats
    correlation: Floats  # the result, per start of the window: the longest lag first


@step
def _multiply(a: Floats, b: Floats, sign: float) -> None:
    """A = A B, or A conj(B) with a sign of -1."""
    for f in range(a.shape[1]):
        real, imag = b[0, f], sign * b[1, f]
        a[0, f], a[1, f] = a[0, f] * real - a[1, f] * imag, a[0, f] * imag + a[1, f] * real


@kernel
def _transform_path(search: Search) -> None:
    fourier.forward(search.plan, search.samples, search.response)


@kernel
def _look(search: Search, history: History) -> tuple[int, float, float]:
    """The start that matches best, the energy of the echo there, and the microphone's."""
    samples, correlation, end = search.samples, search.correlation, history.low_frames
    mic = recent_samples(history.low[MIC], end, WINDOW + 1)
    clear(samples)
    for i in range(WINDOW):
        samples[i] = mic[i + 1] - mic[i]
    mic_energy = dot(samples[:WINDOW], samples[:WINDOW])
    fourier.forward(search.plan, samples, search.mic)
    copy(recent_samples(history.low[FAR], end, len(samples) - EARLIEST), samples)
    fourier.forward(search.plan, samples, search.echo)
    _multiply(search.echo, search.response, f32(1))
    _multiply(search.mic, search.echo, f32(-1))
    search.mic[1] *= f32(-1)
    first = len(samples) - WINDOW - len(correlation)
    fourier.inverse(search.plan, search.mic, samples)
    copy(samples[first : first + len(correlation)], correlation)
    fourier.inverse(search.plan, search.echo, samples)
    best, energy = _best_start(correlation, samples[first:])
    return best, energy, mic_energy + 1e-20


@step
def _best_start(correlation: Floats, echo: Floats) -> tuple[int, float]:
    opening = echo[FINE_REACH : FINE_REACH + WINDOW]
    energy = dot(opening, opening) + 1e-6 * dot(echo, echo) + 1e-20
    best, best_energy, best_fit = FINE_REACH, energy, 0.0
    for start in range(FINE_REACH, len(correlation) - FINE_REACH - 1):
        fit = np.float64(correlation[start]) * abs(correlation[start])
        if fit > best_fit * energy:
            best, best_energy, best_fit = start, energy, fit / energy
        energy += np.float64(echo[start + WINDOW]) ** 2 - np.float64(echo[start]) ** 2
    return best, best_energy


class PathMemory:
    def __init__(self, history: History, factor: int, taps: int, max_delay: int) -> None:
        self._factor, self._low_taps = factor, 1 << (taps // factor).bit_length()
        lags = max_delay // factor + EARLIEST
        size = 1 << (lags + WINDOW + self._low_taps).bit_length()
        response, echo, mic = zeros(3, 2, size // 2 + 1)
        self._search = Search(fourier.plan(size), response, echo, mic, zeros(size), zeros(lags))
        packed = pack(self._search)
        self._look, self._transform_path = (
            bind(_look, packed, history),
            bind(_transform_path, packed),
        )
        self._path: Floats | None = None
        self._shares = np.ones(1, np.float32)  # of the mixed far end, in each channel
        self._transformed = False

    @property
    def empty(self) -> bool:
        return self._path is None

    def save(self, path: Floats, far: Floats) -> None:
        """Keep `path` (taps, channels). `far` (channels, frames) shows how the channels relate."""
        self._path, self._transformed = path, False
        if len(far) > 1:
            mixed = downmix(far.T)
            self._shares = far @ mixed / (mixed @ mixed + TINY)

    def find(self) -> Match | None:
        """Where the saved path would explain the microphone's last WINDOW samples."""
        if self._path is None:
            return None
        if not self._transformed:
            self._prepare(self._path)
        best, energy, mic_energy = self._look()
        correlation = self._search.correlation
        fine = _INTERPOLATOR @ correlation[best - FINE_REACH : best + FINE_REACH + 1]
        nearest = fine.argmax()
        gain = fine[nearest] / energy
        explained = gain * fine[nearest] / mic_energy
        if gain <= 0 or explained < LEAST_MATCH:
            return None
        lag = len(correlation) - EARLIEST - best - _OFFSETS[nearest]
        return Match(self._path * f32(gain), lag * self._factor, max(1 - explained, 0))

    def _prepare(self, path: Floats) -> None:
        taps, samples = self._low_taps, self._search.samples
        spectrum = np.fft.rfft(np.dot(path, self._shares), taps * self._factor)
        low = np.fft.irfft(spectrum[: taps // 2 + 1])
        samples[...] = 0
        samples[:taps] = low
        samples[1 : taps + 1] -= low
        self._transform_path()
        self._transformed = True
