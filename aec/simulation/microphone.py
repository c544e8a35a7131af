"""A microphone, and the processing that its driver applies before any program hears it."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from aec.simulation import signals
from aec.simulation.signals import amplitude, decibels
from aec.simulation.units import DbPerSecond, Decibels, DepthDb, Seconds

GATE_RELEASE_DB_PER_S = 150
DUPLEX_THRESHOLD_DB = -15  # the echo that closes a half-duplex switch, against its active level
PATCH_FRAMES, PATCH_BINS = 7, 9  # how large the holes of a built-in echo suppressor are


class Microphone(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The default is perfect. Thresholds in dB are against the active level of all it hears."""

    echo_suppression_db: DepthDb = 0  # a built-in suppressor, which leaves patches of the echo
    half_duplex_db: DepthDb = 0  # turned down by this much while only the echo sounds
    noise_suppression_db: DepthDb = 0
    gain_control_db: DepthDb = 0  # the most that it raises quiet sounds over loud ones
    gain_recovery_db_per_s: DbPerSecond = 6
    gate_db: Decibels | None = None  # sound under this threshold is cut
    gate_depth_db: DepthDb = 60
    mutes: tuple[tuple[Seconds, Seconds], ...] = ()  # (from, to) in seconds
    clip_level: Annotated[float, Meta(ge=0.001, le=1)] | None = None  # of full scale

    def hear(
        self,
        echo: np.ndarray,
        voice: np.ndarray,
        noise: np.ndarray,
        rng: np.random.Generator,
        rate: int,
    ) -> np.ndarray:
        """The three parts as rows. Every gain acts on each, so they still add up to the whole."""
        parts = np.stack([echo, voice, noise])
        length = parts.shape[1]
        if self.echo_suppression_db:
            parts[0] = _patchy(echo, self.echo_suppression_db, rng, rate)
        if self.noise_suppression_db:
            parts = _denoised(parts, self.noise_suppression_db, rate)
        if self.half_duplex_db:
            parts *= signals.per_sample(self._duplex_gain(echo, voice, rate), length, rate)
        if self.gain_control_db or self.gate_db is not None:
            parts *= signals.per_sample(self._level_gain(parts.sum(axis=0), rate), length, rate)
        for start_s, end_s in self.mutes:
            parts[:, round(start_s * rate) : round(end_s * rate)] = 0
        if self.clip_level is not None:
            parts *= self.clip_level / np.maximum(np.abs(parts.sum(axis=0)), self.clip_level)
        return parts

    def _duplex_gain(self, echo: np.ndarray, voice: np.ndarray, rate: int) -> np.ndarray:
        echo_db, voice_db = (
            signals.held_peaks(decibels(signals.frame_power(part, rate)), GATE_RELEASE_DB_PER_S)
            for part in (echo, voice)
        )
        threshold_db = signals.active_dbfs(echo, rate) + DUPLEX_THRESHOLD_DB
        closed = _rise(echo_db - threshold_db) * _rise(echo_db - voice_db - 6)
        # The switch is late, so the start of each phrase gets through.
        return amplitude(-self.half_duplex_db * np.convolve(closed, [0.125] * 8)[: len(closed)])

    def _level_gain(self, heard: np.ndarray, rate: int) -> np.ndarray:
        level_db = decibels(signals.frame_power(heard, rate)) - signals.active_dbfs(heard, rate)
        loudest_db = signals.held_peaks(level_db, self.gain_recovery_db_per_s)
        gain_db = np.clip(4 - loudest_db, -self.gain_control_db / 2, self.gain_control_db / 2)
        if self.gate_db is not None:
            recent_db = signals.held_peaks(level_db, GATE_RELEASE_DB_PER_S)
            gain_db -= self.gate_depth_db * _rise(self.gate_db - recent_db)
        return amplitude(gain_db)


def _rise(excess_db: np.ndarray) -> np.ndarray:
    """From 0 to 1 over the first 6 dB."""
    return np.clip(excess_db / 6, 0, 1)


def _patchy(echo: np.ndarray, depth_db: float, rng: np.random.Generator, rate: int) -> np.ndarray:
    spectra = signals.to_spectra(echo, rate)
    frames, bins = spectra.shape
    field = rng.standard_normal((frames // PATCH_FRAMES + 2, bins // PATCH_BINS + 2), np.float32)
    for size, count in ((PATCH_BINS, bins), (PATCH_FRAMES, frames)):
        knot, part = np.divmod(np.arange(count), size)
        blend = (part / size).astype(np.float32)
        field = (field[:, knot] * (1 - blend) + field[:, knot + 1] * blend).T
    gain = amplitude(-depth_db * np.clip(0.5 + 0.5 * field, 0, 1))
    return signals.from_spectra(spectra * gain, len(echo))


def _denoised(parts: np.ndarray, depth_db: float, rate: int) -> np.ndarray:
    """Spectral subtraction, which also thins out the quiet ends of echo and voice."""
    spectra = [signals.to_spectra(part, rate) for part in parts]
    power = np.abs(sum(spectra)) ** 2 + signals.SILENCE_POWER
    power[1:] = (power[1:] + power[:-1]) / 2
    floor = 5 * np.quantile(power[::8], 0.25, axis=0).astype(np.float32)
    gain = np.maximum(1 - floor / power, amplitude(-depth_db))
    return np.stack([signals.from_spectra(part * gain, parts.shape[1]) for part in spectra])
