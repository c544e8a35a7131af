"""What the loudspeaker is to play, on its way to the device's callback."""

import threading

import numpy as np

from aec.alignment.playback import PlaybackQueue
from aec.audio.cushion import Cushion
from aec.audio.ring import Ring
from aec.errors import AecError
from aec.samples import to_float32

RING_S = 3  # playback goes on through a stall of the worker this long
RELAY_CUSHION_MS = 30


class Playback:
    """A long queue in front of the short ring that the callback reads. Any thread may call."""

    def __init__(self, rate: int, channels: int) -> None:
        self.ring = Ring(RING_S * rate, channels)
        self._channels = channels
        self._queue = PlaybackQueue(rate, channels)
        self._cushion = Cushion(rate, RELAY_CUSHION_MS)
        self._writing = threading.Lock()

    @property
    def frames(self) -> int:
        with self._writing:
            return self._queue.frames + self.ring.frames

    def play(self, samples: np.ndarray) -> None:
        self._queue.push(self._playable(samples))
        self.top_up()

    def relay(self, samples: np.ndarray) -> None:
        playable = self._playable(samples)
        with self._writing:
            self.ring.write(self._cushion.fit(playable, self.ring.frames))

    def clear(self) -> None:
        with self._writing:
            self._queue.clear()
            self.ring.discard()

    def top_up(self, at_least: int = 1) -> None:
        """Move queued audio to the ring, if it has room for `at_least` frames."""
        if self._queue.frames and self.ring.room >= at_least:
            with self._writing:
                self.ring.write(self._queue.pull(min(self._queue.frames, self.ring.room)))

    def _playable(self, samples: np.ndarray) -> np.ndarray:
        """Limited as the device would, so that the canceller is told what was really played."""
        far = to_float32(samples)
        if far.ndim == 1:
            far = np.broadcast_to(far[:, None], (len(far), self._channels))
        if far.shape[1:] != (self._channels,):
            raise AecError(
                f"cannot play an array of shape {far.shape}. "
                f"Pass (frames,) or (frames, {self._channels}), or set far_channels."
            )
        playable = far.clip(-1, 1)
        playable[np.isnan(playable)] = 0
        return playable
