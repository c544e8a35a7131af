"""A small loudspeaker, and the processing that its driver hides from the canceller."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from aec.simulation import signals
from aec.simulation.signals import amplitude, convolve, decibels, tone_filter
from aec.simulation.units import DbPerSecond, Decibels, Factor, Hertz

COMPRESSOR_THRESHOLD_DB = -12  # against the signal's active level
COMPRESSOR_TOP_HZ = 8000
CONE_HZ = 700  # a cone travels far only below about this frequency


class Loudspeaker(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The default is perfect. Thresholds follow the signal's own level, so any input will do."""

    low_hz: Hertz = 0
    high_hz: Annotated[float, Meta(ge=100, le=1e6)] = 1e6
    resonance_db: Annotated[float, Meta(ge=0, le=20)] = 0
    compression_ratio: Annotated[float, Meta(ge=1, le=100)] = 1
    compression_bands: Annotated[int, Meta(ge=1, le=16)] = 1
    release_db_per_s: DbPerSecond = 60
    clip_db: Decibels | None = None  # hard clipping, this far over the active level
    distortion: Factor = 0  # soft saturation and even harmonics: 0.1 is slight, 1 is harsh
    rattle_db: Decibels | None = None  # the case buzzing on loud bass, against the sound itself

    def play(self, signal: np.ndarray, rng: np.random.Generator, rate: int) -> np.ndarray:
        """The nonlinear part. `response` is the linear part."""
        if self.compression_ratio != 1:
            signal = self._compressed(signal, rate)
        level_dbfs = signals.active_dbfs(signal, rate)
        if self.clip_db is not None:
            limit = amplitude(level_dbfs + self.clip_db)
            signal = np.clip(signal, -limit, limit)
        if self.distortion:
            signal = _saturated(signal, self.distortion / amplitude(level_dbfs), rng, rate)
        if self.rattle_db is not None:
            rattle = _rattle(signal, rng, rate)
            signal = signal + signals.at_level(rattle, level_dbfs + self.rattle_db, rate)
        return signal

    def response(self, rng: np.random.Generator, rate: int) -> np.ndarray:
        return tone_filter(
            rng, rate, low_hz=self.low_hz, high_hz=self.high_hz, ripple_db=self.resonance_db
        )

    def _compressed(self, signal: np.ndarray, rate: int) -> np.ndarray:
        if self.compression_bands == 1:
            gain = self._compressor_gain(signals.frame_power(signal, rate)[None])[0]
            return signal * signals.per_sample(gain, len(signal), rate)
        spectra = signals.to_spectra(signal, rate)
        hz = np.linspace(0, rate / 2, spectra.shape[1])
        centres = np.geomspace(200, COMPRESSOR_TOP_HZ / 2, self.compression_bands)
        bands = np.array([np.interp(hz, centres, one) for one in np.eye(len(centres))], np.float32)
        gain = self._compressor_gain(bands @ np.abs(spectra.T) ** 2)
        return signals.from_spectra(spectra * (gain.T @ bands), len(signal))

    def _compressor_gain(self, power: np.ndarray) -> np.ndarray:
        """Gains for (bands, frames) of power."""
        typical = (power**1.5).mean(axis=1, keepdims=True, dtype=float) ** (1 / 1.5)
        level_db = signals.held_peaks(decibels(power), self.release_db_per_s)
        over_db = np.maximum(level_db - decibels(typical) - COMPRESSOR_THRESHOLD_DB, 0)
        return amplitude(over_db * (1 / self.compression_ratio - 1))


def _saturated(
    signal: np.ndarray, drive: np.ndarray, rng: np.random.Generator, rate: int
) -> np.ndarray:
    """The amplifier rounds off peaks, and the cone's travel modulates all that it plays."""
    travel = convolve(signal, tone_filter(rng, rate, high_hz=CONE_HZ))
    return np.tanh(0.7 * drive * signal) / (0.7 * drive) * (1 + 0.5 * np.tanh(0.5 * drive * travel))


def _rattle(signal: np.ndarray, rng: np.random.Generator, rate: int) -> np.ndarray:
    centre_hz = rng.uniform(150, CONE_HZ)
    travel = convolve(signal, tone_filter(rng, rate, low_hz=centre_hz / 2, high_hz=centre_hz * 1.5))
    contact = np.maximum(travel - amplitude(signals.active_dbfs(travel, rate)), 0)
    buzz = contact * (rng.random() + rng.standard_normal(len(signal), np.float32))
    return convolve(buzz, tone_filter(rng, rate, low_hz=rng.uniform(600, 3000), ripple_db=7))
