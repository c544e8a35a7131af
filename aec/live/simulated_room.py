"""A room without a sound card."""

import threading
import time
from collections.abc import Callable

import numpy as np

MAX_CATCH_UP_S = 0.5


class SimulatedRoom:
    """Delivers `mic` in a loop, in real time. It was rendered ahead, so play its far end too."""

    output_channels = 1

    def __init__(self, mic: np.ndarray, rate: int) -> None:
        self.names = {"input": "simulated room", "output": "simulated room"}
        self._mic = mic
        self._rate = rate
        self._closed = threading.Event()

    def start(self, exchange: Callable[[np.ndarray, np.ndarray], None]) -> None:
        threading.Thread(target=self._run, args=(exchange,), name="aec-room", daemon=True).start()

    def check(self) -> None:
        """Nothing drops out here."""

    def close(self) -> None:
        self._closed.set()

    def _run(self, exchange: Callable[[np.ndarray, np.ndarray], None]) -> None:
        block_size = self._rate // 100
        speaker = np.zeros((block_size, 1), np.float32)
        frames = np.arange(block_size)
        due = time.monotonic()
        while not self._closed.wait(due - time.monotonic()):
            exchange(self._mic.take(frames, mode="wrap")[:, None], speaker)
            frames = (frames + block_size) % len(self._mic)
            due = max(due + block_size / self._rate, time.monotonic() - MAX_CATCH_UP_S)
