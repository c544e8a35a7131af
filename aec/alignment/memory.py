"""Remembers an echo path that worked, and looks for it again at any delay and volume."""

from typing import NamedTuple

import numpy as np

from aec.compiled import Floats

WINDOW = 768  # low-rate samples of microphone that must match: 190 ms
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


class PathMemory:
    """Searches on the low-rate signals, where one look costs a few short FFTs."""

    def __init__(self, path: Floats, factor: int, max_delay: int) -> None:
        self._path, self._factor = path, factor
        # The path's first tap comes before the first arrival, so it may lie at a negative lag.
        self._earliest = 128
        self._lags = max_delay // factor + self._earliest
        self.far_frames = 1 << (self._lags + WINDOW + len(path) // factor).bit_length()
        self._response: np.ndarray | None = None

    def find(self, far: Floats, mic: Floats) -> Match | None:
        """Match the last WINDOW + 1 low-rate samples of `mic` to the last `far_frames` of `far`."""
        size = self.far_frames
        if self._response is None:
            response = np.fft.rfft(self._path.mean(axis=1), size * self._factor)[: size // 2 + 1]
            self._response = response * np.fft.rfft(np.float32([1, -1]), size)
        padded = np.concatenate([far[self._earliest :], np.zeros(self._earliest, np.float32)])
        spectrum = np.fft.rfft(padded) * self._response
        target = np.diff(mic)  # differenced, as the estimate is: it sharpens the peak
        starts = slice(size - WINDOW - self._lags, size - WINDOW)
        correlation = np.fft.irfft(spectrum * np.fft.rfft(target, size).conj())[starts]
        total = np.cumsum(np.fft.irfft(spectrum)[starts.start - 1 :] ** 2, dtype=float)
        energy = total[WINDOW:-1] - total[: -WINDOW - 1] + 1e-6 * total[-1] + 1e-20
        best = FINE_REACH + np.argmax((correlation / np.sqrt(energy))[FINE_REACH : -FINE_REACH - 1])
        fine = _INTERPOLATOR @ correlation[best - FINE_REACH : best + FINE_REACH + 1]
        step = fine.argmax()
        gain = fine[step] / energy[best]
        explained = gain * fine[step] / (target @ target + 1e-20)
        if explained < LEAST_MATCH:
            return None
        lag = self._lags - self._earliest - best - _OFFSETS[step]
        return Match(self._path * np.float32(gain), lag * self._factor, max(1 - explained, 0))
