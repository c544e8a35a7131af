"""SpeexDSP's multidelay filter, from the system's libspeexdsp, for comparison."""

import ctypes
import ctypes.util
import weakref
from functools import cache

import numpy as np

from aec.errors import AecError

# Speex learns more slowly the longer its filter is, so it keeps this length whatever the preset.
TAIL_MS = 256
SET_SAMPLING_RATE = 24  # without this request it assumes 8 kHz
FULL_SCALE = 32767


@cache
def _library() -> ctypes.CDLL | None:
    # find_library misses Homebrew's folder on Apple silicon, and needs ldconfig on Linux.
    names = ("libspeexdsp.so.1", "/opt/homebrew/lib/libspeexdsp.dylib", "libspeexdsp-1.dll")
    for name in filter(None, (*names, ctypes.util.find_library("speexdsp"))):
        try:
            library = ctypes.CDLL(name)
        except OSError:
            continue
        library.speex_echo_state_init_mc.restype = ctypes.c_void_p
        return library
    return None


class Speex:
    """Runs on its own: it finds no delay, so it cancels only echo within `TAIL_MS`."""

    standalone = True
    linear = True  # nothing follows the filter, so its output is also its linear stage

    @staticmethod
    def is_installed() -> bool:
        return _library() is not None

    def __init__(self, *, rate: int, block_size: int, far_channels: int, tail_ms: float) -> None:
        library = _library()
        if library is None:
            raise AecError("speex needs the system's SpeexDSP library. Install libspeexdsp.")
        taps = rate * TAIL_MS // 1000
        self._state = ctypes.c_void_p(
            library.speex_echo_state_init_mc(block_size, taps, 1, far_channels)
        )
        weakref.finalize(self, library.speex_echo_state_destroy, self._state)
        library.speex_echo_ctl(self._state, SET_SAMPLING_RATE, ctypes.byref(ctypes.c_int(rate)))
        self._cancel = library.speex_echo_cancellation
        self._mic, self._out = np.zeros((2, block_size), np.int16)
        self._far = np.zeros((block_size, far_channels), np.int16)
        self._pointers = [ctypes.c_void_p(x.ctypes.data) for x in (self._mic, self._far, self._out)]

    def process(self, mic: np.ndarray, far: np.ndarray) -> np.ndarray:
        self._mic[:] = np.rint(mic.clip(-1, 1) * FULL_SCALE)
        self._far[:] = np.rint(far.clip(-1, 1) * FULL_SCALE)
        self._cancel(self._state, *self._pointers)
        return self._out / np.float32(FULL_SCALE)
