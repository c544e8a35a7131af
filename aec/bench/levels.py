"""A signal reduced to its power in 20 ms frames: all that the measures need to keep of it."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

FRAMES_PER_S = 50
BAND_EDGES_HZ = np.geomspace(100 + 700, 8000 + 700, 21) - 700  # even on the mel scale
SILENCE_POWER = 1e-12
MAX_DB = 60  # ratios stop here, so that one digitally silent output cannot carry a mean


def frame_size(rate: int) -> int:
    return rate // FRAMES_PER_S


def ratio_db(above: np.ndarray | float, below: np.ndarray | float) -> np.ndarray:
    """Of two powers, within `MAX_DB` either way."""
    tiny = 1e-30
    return np.clip(10 * (np.log10(above + tiny) - np.log10(below + tiny)), -MAX_DB, MAX_DB)


def frame_power(samples: np.ndarray, rate: int) -> np.ndarray:
    """Of each whole frame of a (frames,) or (frames, channels) signal. Channels' powers add."""
    return np.square(_frames(samples, rate), dtype=float).mean(axis=2).sum(axis=0)


def band_power(samples: np.ndarray, rate: int) -> np.ndarray:
    """The same, split into (frames, bands)."""
    size, frames = frame_size(rate), _frames(samples, rate)
    window = np.hanning(size).astype(np.float32)
    window *= np.float32(np.sqrt(2 / (size * np.square(window).sum())))
    power = np.square(np.abs(fft.rfft(frames * window))).sum(axis=0)
    edges = np.searchsorted(fft.rfftfreq(size, 1 / rate), BAND_EDGES_HZ[rate / 2 >= BAND_EDGES_HZ])
    return np.add.reduceat(power[:, : edges[-1]], edges[:-1], axis=1)


def _frames(samples: np.ndarray, rate: int) -> np.ndarray:
    size, count = frame_size(rate), len(samples) // frame_size(rate)
    channels = samples.reshape(len(samples), -1).T
    return channels[:, : count * size].reshape(len(channels), count, size)


@dataclass(frozen=True)
class Levels:
    power: np.ndarray  # (frames,)
    bands: np.ndarray  # (frames, bands)

    def silenced(self) -> "Levels":
        return Levels(np.zeros_like(self.power), np.zeros_like(self.bands))


class LevelLog:
    """Gathers the levels of a stream whose chunks, but for the last, are whole frames."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._power: list[np.ndarray] = []
        self._bands: list[np.ndarray] = []

    def add(self, chunk: np.ndarray) -> None:
        self._power.append(frame_power(chunk, self._rate))
        self._bands.append(band_power(chunk, self._rate))

    def levels(self) -> Levels:
        return Levels(np.concatenate(self._power), np.concatenate(self._bands))


def levels_of(samples: np.ndarray, rate: int) -> Levels:
    return Levels(frame_power(samples, rate), band_power(samples, rate))


def active_power(power: np.ndarray) -> float:
    """The mean power, with pauses left out."""
    return float(power[power >= power.mean() / 30].mean())
