"""A preallocated ring buffer between one writing thread and one reading thread."""

import numpy as np


class Ring:
    """Holds up to `capacity` frames of float32. It takes no lock, so a callback never waits.

    Each counter only grows and has one thread that assigns it, after the copy that it announces.
    """

    def __init__(self, capacity: int, channels: int) -> None:
        self._samples = np.zeros((capacity, channels), np.float32)
        self._capacity = capacity
        self._written = 0
        self._discarded = 0
        self._read = 0

    @property
    def frames(self) -> int:
        """How many frames wait to be read."""
        oldest = max(self._read, self._discarded)
        return self._written - oldest

    @property
    def room(self) -> int:
        return self._capacity - (self._written - self._read)

    def write(self, *columns: np.ndarray) -> bool:
        """Writer: append (frames, channels) arrays side by side, wholly or not at all.

        Signals that travel as columns of one ring cannot shift against each other.
        """
        count = len(columns[0])
        if count > self.room:
            return False
        start = self._written % self._capacity
        head = min(count, self._capacity - start)
        left = 0
        for column in columns:
            right = left + column.shape[1]
            self._samples[start : start + head, left:right] = column[:head]
            if head < count:
                self._samples[: count - head, left:right] = column[head:]
            left = right
        self._written += count
        return True

    def discard(self) -> None:
        """Writer: have the reader skip all that was written so far."""
        self._discarded = self._written

    def read_into(self, target: np.ndarray) -> int:
        """Reader: fill `target`, with silence where the ring runs out. Returns the frames read.

        A ring of one channel fills every channel of `target`.
        """
        oldest = max(self._read, self._discarded)
        count = min(len(target), self._written - oldest)
        start = oldest % self._capacity
        head = min(count, self._capacity - start)
        target[:head] = self._samples[start : start + head]
        if head < count:
            target[head:count] = self._samples[: count - head]
        if count < len(target):
            target[count:] = 0
        self._read = oldest + count
        return count

    def read(self, frames: int) -> np.ndarray:
        """Reader: `read_into` a new array."""
        target = np.empty((frames, self._samples.shape[1]), np.float32)
        self.read_into(target)
        return target
