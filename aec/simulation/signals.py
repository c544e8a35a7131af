"""Levels, filters and slowly changing gains, on whole mono float32 signals."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

FRAMES_PER_S = 100
SILENCE_POWER = 1e-20
# Frames this far under the mean power are pauses, and do not count toward a signal's level.
PAUSE_DB = -15


def amplitude(db: float | np.ndarray) -> np.ndarray:
    return np.exp(np.asarray(db, np.float32) * np.float32(np.log(10) / 20))


def decibels(power: float | np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + np.float32(SILENCE_POWER))


def fit(signal: np.ndarray, length: int) -> np.ndarray:
    """A float32 copy, cut or padded with silence to `length`."""
    fitted = np.zeros((length, *signal.shape[1:]), np.float32)
    fitted[: len(signal)] = signal[:length]
    return fitted


def frame_power(signal: np.ndarray, rate: int) -> np.ndarray:
    hop = rate // FRAMES_PER_S
    frames = fit(signal, -(-len(signal) // hop) * hop).reshape(-1, hop)
    return np.einsum("ij,ij->i", frames, frames) / hop


def active_dbfs(signal: np.ndarray, rate: int) -> float:
    """The level with pauses left out."""
    power = frame_power(signal, rate)
    return float(decibels(power[power >= power.mean() * 10 ** (PAUSE_DB / 10)].mean()))


def at_level(signal: np.ndarray, dbfs: float, rate: int) -> np.ndarray:
    return signal * amplitude(dbfs - active_dbfs(signal, rate))


def per_sample(per_frame: np.ndarray, length: int, rate: int) -> np.ndarray:
    """Ramps that reach each frame's value at the end of that frame."""
    values = per_frame.astype(np.float32)
    before = np.concatenate([values[:1], values[:-1]])
    ramp = np.linspace(0, 1, rate // FRAMES_PER_S, dtype=np.float32)
    return (before[:, None] + (values - before)[:, None] * ramp).ravel()[:length]


def frame_times(length: int, rate: int) -> np.ndarray:
    hop = rate // FRAMES_PER_S
    return np.arange(0, length, hop) / rate


def steps(changes: tuple[tuple[float, float], ...], length: int, rate: int) -> np.ndarray:
    """A gain per sample that starts at 1 and follows (seconds, gain) changes."""
    times = frame_times(length, rate)
    gains = np.ones(len(times))
    for start_s, gain in sorted(changes):
        gains[times >= start_s] = gain
    return per_sample(gains, length, rate)


def meander(rng: np.random.Generator, length: int, rate: int, period_s: float) -> np.ndarray:
    """A smooth random curve of about unit spread, with a new value every `period_s`."""
    position = frame_times(length, rate) / period_s + rng.random()
    knot = position.astype(int)
    values = rng.standard_normal(knot[-1] + 2)
    blend = (1 - np.cos(np.pi * (position - knot))) / 2
    return per_sample(values[knot] * (1 - blend) + values[knot + 1] * blend, length, rate)


def held_peaks(level_db: np.ndarray, release_db_per_s: float) -> np.ndarray:
    """A level detector over frames (the last axis): rises at once, falls at a fixed speed."""
    fall = np.arange(level_db.shape[-1]) * (release_db_per_s / FRAMES_PER_S)
    return np.maximum.accumulate(level_db + fall, axis=-1) - fall


def convolve(signal: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Causal filtering that keeps the signal's length, by overlap-save."""
    overlap = len(response) - 1
    size = 1 << max(11, (3 * overlap).bit_length())
    hop = size - overlap
    padded = np.zeros(-(-len(signal) // hop) * hop + overlap, np.float32)
    padded[overlap : overlap + len(signal)] = signal
    spectra = fft.rfft(sliding_window_view(padded, size)[::hop])
    spectra *= fft.rfft(response.astype(np.float32), size)
    return fft.irfft(spectra, size)[:, overlap:].ravel()[: len(signal)]


def tone_filter(
    rng: np.random.Generator,
    rate: int,
    *,
    low_hz: float = 0,
    high_hz: float = np.inf,
    ripple_db: float = 0,
    tilt_db_per_octave: float = 0,
) -> np.ndarray:
    """A minimum-phase band-pass of 32 ms, with random resonances of spread `ripple_db`."""
    size = 2 * fft.next_fast_len(rate // 30, real=True)
    hz = np.maximum(fft.rfftfreq(size, 1 / rate), 10)
    octaves = np.log2(np.maximum(hz, 60) / 1000)
    gain_db = tilt_db_per_octave * octaves - decibels(1 + (low_hz / hz) ** 6)
    gain_db -= decibels(1 + (hz / high_hz) ** 16)
    for spacing, share in ((1.5, 0.9), (0.3, 0.7)):
        knots = np.arange(-6, 8, spacing) + rng.random()
        gain_db += np.interp(octaves, knots, rng.normal(0, share * ripple_db, len(knots)))
    cepstrum = fft.irfft(np.maximum(gain_db, gain_db.max() - 90) * np.log(10) / 20)
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    return fft.irfft(np.exp(fft.rfft(cepstrum)))[: size // 2].astype(np.float32)


def _window(hop: int) -> np.ndarray:
    return np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))


def to_spectra(signal: np.ndarray, rate: int) -> np.ndarray:
    """(frames, bins), with bins 50 Hz apart."""
    hop = rate // FRAMES_PER_S
    padded = np.pad(signal, (hop, hop + -len(signal) % hop))
    return fft.rfft(sliding_window_view(padded, 2 * hop)[::hop] * _window(hop))


def from_spectra(spectra: np.ndarray, length: int) -> np.ndarray:
    hop = spectra.shape[1] - 1
    frames = fft.irfft(spectra) * _window(hop)
    return (frames[:-1, hop:] + frames[1:, :hop]).ravel()[:length]
