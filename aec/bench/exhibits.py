"""Signals made small enough to embed in a page."""

import io
import struct
import zlib

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from aec.bench.levels import SILENCE_POWER

SPECTROGRAM_COLUMNS, SPECTROGRAM_ROWS = 900, 128
SPECTROGRAM_RANGE_DB = 80
COLOUR_STOPS = np.array([(8, 6, 24), (70, 20, 110), (185, 55, 90), (248, 140, 30), (252, 250, 190)])
COLOURS = 32  # few, so that the picture compresses
PATH_POINTS = 500


def spectrogram_png(samples: np.ndarray, reference: np.ndarray) -> bytes:
    """Frequency rises linearly; the brightest colour is the loudest part of `reference`."""
    level = _spectrogram_db(samples) - _spectrogram_db(reference).max()
    shade = np.clip(1 + level / SPECTROGRAM_RANGE_DB, 0, 1) * bool(samples.any())
    return _png(np.rint(shade.T[::-1] * (COLOURS - 1)).astype(np.uint8))


def mp3(samples: np.ndarray, rate: int) -> bytes:
    """The one compressed format that every browser plays."""
    mp3_rate = 16000 if rate <= 16000 else 32000
    encoded = io.BytesIO()
    soundfile.write(
        encoded, soxr.resample(samples, rate, mp3_rate).clip(-1, 1), mp3_rate, format="MP3"
    )
    return encoded.getvalue()


def path_envelope(path: np.ndarray, rate: int) -> np.ndarray | None:
    """Rows of (ms, dB): the largest tap in each stretch. None if nothing was learned."""
    taps = np.abs(path).max(axis=1)
    if not taps.any():
        return None
    starts = np.arange(0, len(taps), max(1, len(taps) // PATH_POINTS))
    peaks = np.maximum.reduceat(taps, starts)
    level = 20 * np.log10(np.where(peaks > 0, peaks, np.nan))
    return np.column_stack([1000 * starts / rate, level])


def _spectrogram_db(samples: np.ndarray) -> np.ndarray:
    """(columns, rows), each row the mean of two bins."""
    size = 4 * SPECTROGRAM_ROWS
    windows = sliding_window_view(np.pad(samples, size // 2), size)
    centres = np.linspace(0, len(windows) - 1, SPECTROGRAM_COLUMNS).astype(int)
    power = np.square(np.abs(fft.rfft(windows[centres] * np.hanning(size))))[:, 1:]
    return 10 * np.log10(power.reshape(len(power), -1, 2).mean(axis=2) + SILENCE_POWER)


def _png(shades: np.ndarray) -> bytes:
    """An indexed-colour PNG, which spares the report an imaging library."""
    stops = np.linspace(0, COLOURS - 1, len(COLOUR_STOPS))
    palette = np.column_stack([np.interp(range(COLOURS), stops, c) for c in COLOUR_STOPS.T])
    height, width = shades.shape
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0),
        b"PLTE" + palette.astype(np.uint8).tobytes(),
        b"IDAT" + zlib.compress(np.pad(shades, ((0, 0), (1, 0))).tobytes()),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
