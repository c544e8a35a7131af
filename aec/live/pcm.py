"""Cancelling a stream of raw bytes."""

import numpy as np

from aec.engine import EchoCanceller


class PcmFilter:
    """Interleaved frames in (the far channels, then the microphone); as many cleaned samples out.

    The output trails by the canceller's latency, unless `line_up` takes that out.
    """

    def __init__(self, canceller: EchoCanceller, dtype: str, *, line_up: bool) -> None:
        self._canceller = canceller
        self._dtype = np.dtype(dtype)
        self._channels = canceller.far_channels + 1
        self._frame_bytes = self._channels * self._dtype.itemsize
        self._shift = self._to_skip = canceller.latency if line_up else 0
        self._pending = b""
        self.stray_bytes = 0

    def feed(self, received: bytes) -> bytes:
        """The answer to every block that `received` completes."""
        content = self._pending + received
        whole = len(content) - len(content) % (self._canceller.block_size * self._frame_bytes)
        self._pending = content[whole:]
        frames = np.frombuffer(content[:whole], self._dtype).reshape(-1, self._channels)
        cleaned = self._canceller.process(frames[:, -1], frames[:, :-1])
        skipped = min(self._to_skip, len(cleaned))
        self._to_skip -= skipped
        return cleaned[skipped:].tobytes()

    def finish(self) -> bytes:
        """The rest, drawn out with silence."""
        frames, self.stray_bytes = divmod(len(self._pending), self._frame_bytes)
        self._pending = self._pending[: frames * self._frame_bytes]
        owed = frames + self._shift - self._to_skip
        silence = bytes((self._shift + self._canceller.block_size) * self._frame_bytes)
        return self.feed(silence)[: owed * self._dtype.itemsize]
