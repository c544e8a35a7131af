"""A wide search, in both directions, for where the far end lies in the microphone."""

from typing import NamedTuple

import numpy as np

from aec.compiled import Floats

MOST_OFFSET_S = 11.5  # files that start 10 s apart, and the device's own delay
SEGMENT_S = 4  # drift smears the peak of a longer one
CELL_S = 0.008  # peaks of different segments this close together are the same
LEAST_SCORE = 12  # the best cell over the others, in their standard deviations
USUAL_SHARE = 0.4  # a far end that repeats itself has several peaks: this one is high enough
SWAPPED_RATIO = 1.15  # of the energy just before the peak over that just after


class Offset(NamedTuple):
    ms: float  # by which the echo trails the far end
    swapped: bool  # the room rings before the sound arrives: time runs backwards


def find_offset(mic: Floats, far: Floats, rate: float, max_delay_ms: float) -> Offset | None:
    """Search two mono signals of about 4 kHz by whitened cross-correlation.

    A delay from 0 to `max_delay_ms` is preferred.
    """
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
    first = max(int(reach - max_delay_ms * rate / 1000) // cell, 0)
    usual, best = first + cells[first : reach // cell].argmax(), cells.argmax()
    if _stands_out(cells, usual) and cells[usual] > USUAL_SHARE * cells[best]:
        best = usual
    elif not _stands_out(cells, best):
        return None
    peak = best * cell + power[best * cell : (best + 1) * cell].argmax()
    near, wide = round(0.003 * rate), round(0.06 * rate)
    later, earlier = power[max(peak - wide, 0) : peak - near], power[peak + near : peak + wide]
    ms = float(1000 * (reach - peak) / rate)
    return Offset(ms, bool(-max_delay_ms <= ms < 0 and earlier.sum() > SWAPPED_RATIO * later.sum()))


def _stands_out(cells: np.ndarray, best: np.intp) -> bool:
    before, after = cells[max(best - 200, 0) : max(best - 30, 0)], cells[best + 30 : best + 200]
    around = np.concatenate([before, after])
    return cells[best] > around.mean() + LEAST_SCORE * around.std()


def _whiten(samples: Floats) -> np.ndarray:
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
