"""Feeding a Pulse pipe source."""

import fcntl
import os
import sys
import tempfile
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from aec.audio.cushion import Cushion

SAMPLE_BYTES = 4
STALE_MS = 100


class PipeSource:
    """Our end of the pipe. Writing never waits for the server."""

    def __init__(self, rate: int, cushion_ms: float) -> None:
        self._cushion = Cushion(rate, cushion_ms)
        self._stale_frames = rate * (cushion_ms + STALE_MS) / 1000
        self._pipe: int | None = None

    @contextmanager
    def offered(self) -> Iterator[Path]:
        """A path where the server is to make the pipe: PulseAudio refuses one that exists.

        It goes once both ends are open, so that a crash leaves no file.
        """
        with tempfile.TemporaryDirectory(prefix="aec-", dir=os.getenv("XDG_RUNTIME_DIR")) as folder:
            path = Path(folder) / "mic"
            yield path
            self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def write(self, samples: np.ndarray) -> None:
        if (pipe := self._pipe) is None:
            return
        waiting = fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))
        level = int.from_bytes(waiting, sys.byteorder) // SAMPLE_BYTES
        with suppress(BlockingIOError):
            if level > self._stale_frames:
                # An idle source stops reading, and would hand its next client old audio.
                os.read(pipe, level * SAMPLE_BYTES)
                level = 0
            os.write(pipe, self._cushion.fit(samples[:, None], level).astype("<f4").tobytes())

    def close(self) -> None:
        pipe, self._pipe = self._pipe, None
        if pipe is not None:
            os.close(pipe)
