"""The far end, queued ahead of the microphone that paces it."""

import threading
from collections import deque

import numpy as np

from aec.compiled import Floats
from aec.errors import AecError

MAX_QUEUED_S = 600


class PlaybackQueue:
    """A bounded queue of (frames, channels) audio. Any thread may call any method."""

    def __init__(self, rate: int, channels: int) -> None:
        self._capacity = MAX_QUEUED_S * rate
        self._channels = channels
        self._chunks: deque[Floats] = deque()
        self._lock = threading.Lock()
        self.frames = 0

    def push(self, samples: Floats) -> None:
        """Queue a copy of `samples`, or raise and queue nothing if they do not fit."""
        self._check_room(len(samples))
        chunk = samples.copy()  # outside the lock: a long copy must not hold up `pull`
        with self._lock:
            self._check_room(len(chunk))
            if len(chunk):
                self._chunks.append(chunk)
                self.frames += len(chunk)

    def pull(self, frames: int) -> Floats:
        """The next `frames` frames, with silence where the queue runs out."""
        pulled = np.zeros((frames, self._channels), np.float32)
        filled = 0
        with self._lock:
            while filled < frames and self._chunks:
                chunk = self._chunks.popleft()
                count = min(len(chunk), frames - filled)
                pulled[filled : filled + count] = chunk[:count]
                filled += count
                if count < len(chunk):
                    self._chunks.appendleft(chunk[count:])
            self.frames -= filled
        return pulled

    def clear(self) -> None:
        with self._lock:
            self._chunks.clear()
            self.frames = 0

    def _check_room(self, frames: int) -> None:
        if self.frames + frames > self._capacity:
            raise AecError(
                f"the playback queue holds {MAX_QUEUED_S // 60} minutes. "
                "Wait until some of it has been played."
            )
