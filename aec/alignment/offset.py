"""A wide search, in both directions, for where the far end lies in the microphone."""

from typing import NamedTuple

import numpy as np

from aec.compiled import Floats

MOST_OFFSET_S = 11.5  # files that start 10 s apart, and the device's own delay
SEGMENT_S = 4  # drift smears the peak of a longer one
CELL_S = 0.008  # peaks of different segments this close together are the same
LEAST_SCORE = 12  # the best cell over the others, in their standard deviations
SWAPPED_RATIO = 1.15


class Offset(NamedTuple):
    ms: float  # by which the echo trails the far end
    swapped: bool  # the room rings before the sound arrives: time runs backwards


def find_offset(mic: Floats, far: Floats, rate: float) -> Offset | None:
    """Search two mono signals of about 4 kHz by whitened cross-correlation."""
    segment, cell = round(SEGMENT_S * rate), round(CELL_S * rate)
    if min(len(mic), len(far)) < rate:
        return None
    reach = min(round(MOST_OFFSET_S * rate), max(len(mic), len(far))) // cell * cell
    mic, far = _whiten(mic), np.pad(_whiten(far), (reach, 0))
    size = 1 << (2 * reach + segment).bit_length()
    power, cells = np.zeros(2 * reach), np.zeros(2 * reach // cell)
    for start in range(0, min(len(mic), len(far)), segment):
        heard = np.fft.rfft(mic[start : start + segment], size)
        played = np.fft.rfft(far[start : start + segment + 2 * reach], size)
        squared = np.fft.irfft(played * heard.conj())[: 2 * reach] ** 2
        power += squared
        cells += squared.reshape(-1, cell).max(axis=1)
    best = cells.argmax()
    around = np.concatenate(
        [cells[max(best - 200, 0) : max(best - 30, 0)], cells[best + 30 : best + 200]]
    )
    if cells[best] <= around.mean() + LEAST_SCORE * around.std():
        return None
    peak = best * cell + power[best * cell : (best + 1) * cell].argmax()
    near, wide = round(0.003 * rate), round(0.06 * rate)
    later, earlier = power[max(peak - wide, 0) : peak - near], power[peak + near : peak + wide]
    ms = float(1000 * (reach - peak) / rate)
    return Offset(ms, bool(ms < 0 and earlier.sum() > SWAPPED_RATIO * later.sum()))


def _whiten(samples: Floats) -> Floats:
    """Give every frequency and moment that holds sound about the same weight."""
    hop = 128
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    padded = np.pad(np.nan_to_num(samples, posinf=0, neginf=0), (hop, hop + -len(samples) % hop))
    frames = np.lib.stride_tricks.sliding_window_view(padded, 2 * hop)[::hop]
    spectra = np.fft.rfft(frames * window)
    sizes = abs(spectra)
    spectra /= sizes + 0.3 * sizes.mean(axis=0) + 1e-9
    spectra[:, :8] = 0  # hum and DC
    halves = np.fft.irfft(spectra) * window
    return (halves[:-1, hop:] + halves[1:, :hop]).reshape(-1)[: len(samples)]
