"""Keeping a buffer between two clocks neither empty nor full."""

import numpy as np

WINDOW_S = 0.5  # the lowest level in this time is the margin that the reader really had
JUMP_MS = 30  # a greater surplus is a stall's doing, and is cut out at once
MAX_SURPLUS_MS = 200


class Cushion:
    """Edits what is written to a buffer so that about `cushion_ms` stay in hand.

    Clock drift is taken up by dropping or repeating single frames where the waveform is flattest.
    With 10 ms chunks that absorbs 2000 ppm at 48 kHz, and leaves all other samples untouched.
    """

    def __init__(self, rate: int, cushion_ms: float) -> None:
        self._cushion = round(rate * cushion_ms / 1000)
        self._jump = rate * JUMP_MS // 1000
        self._ceiling = self._cushion + rate * MAX_SURPLUS_MS // 1000
        self._window = round(rate * WINDOW_S)
        self._to_cut = 0
        self._to_slip = 0
        self._start_window()

    def fit(self, chunk: np.ndarray, level: int) -> np.ndarray:
        """What to write in place of `chunk`, (frames, channels), given the frames now buffered."""
        if level == 0 and self._cushion:
            self._to_cut = self._to_slip = 0
            self._start_window()
            chunk = np.pad(chunk, ((self._cushion, 0), (0, 0)))
        elif self._to_cut:
            cut = min(self._to_cut, len(chunk))
            self._to_cut -= cut
            chunk = chunk[cut:]
        else:
            self._observe(level, len(chunk))
            if self._to_slip and len(chunk) > 1:
                chunk = self._slip(chunk)
        return chunk[: max(0, self._ceiling - level)]

    def _start_window(self) -> None:
        self._lowest = self._ceiling
        self._observed = 0

    def _observe(self, level: int, frames: int) -> None:
        self._lowest = min(self._lowest, level)
        self._observed += frames
        if self._observed < self._window:
            return
        surplus = self._lowest - self._cushion
        self._to_cut = surplus if surplus > self._jump else 0
        self._to_slip = surplus if abs(surplus) > self._cushion // 2 and not self._to_cut else 0
        self._start_window()

    def _slip(self, chunk: np.ndarray) -> np.ndarray:
        flattest = int(np.abs(np.diff(chunk, axis=0)).sum(axis=1).argmin())
        step = 1 if self._to_slip > 0 else -1
        self._to_slip -= step
        return np.concatenate([chunk[: flattest + 1], chunk[flattest + 1 + step :]])
