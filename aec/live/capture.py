"""What was heard and what was played, on its way from the device's callback to the worker."""

from contextlib import suppress
from queue import Empty, SimpleQueue

import numpy as np

from aec.audio.ring import Ring

RING_S = 5  # how long the worker may stall before audio is lost
STUCK_BLOCKS = 500  # 5 s more, and it is given up


class Capture:
    """Both signals share one ring, so an overrun loses them together and shifts neither."""

    def __init__(self, rate: int, far_channels: int) -> None:
        self._ring = Ring(RING_S * rate, 1 + far_channels)
        self._far_channels = far_channels
        self._block_size = rate // 100
        self._wakeups: SimpleQueue[None] = SimpleQueue()
        self._overrun = False
        self._blocks_lost_in_a_row = 0

    @property
    def stuck(self) -> bool:
        return self._blocks_lost_in_a_row > STUCK_BLOCKS

    def put(self, mic: np.ndarray, speaker: np.ndarray) -> None:
        """Callback: hand over one block, without waiting."""
        if self._ring.write(mic, speaker[:, : self._far_channels]):
            self._blocks_lost_in_a_row = 0
            self.wake()
        else:
            self._blocks_lost_in_a_row += 1
            self._overrun = True

    def wake(self) -> None:
        self._wakeups.put(None)

    def take(self, timeout_s: float) -> tuple[np.ndarray, np.ndarray] | None:
        """Worker: the next block of (mic, far), or None if woken or timed out without one."""
        with suppress(Empty):
            self._wakeups.get(timeout=timeout_s)
        if self._ring.frames < self._block_size:
            return None
        block = self._ring.read(self._block_size)
        return block[:, 0], block[:, 1:]

    def take_overrun(self) -> bool:
        """Worker: whether audio was lost since the last call."""
        overrun = self._overrun
        if overrun:
            self._overrun = False
        return overrun
