"""Driving a contestant over a pair 10 ms at a time, as in live use, and timing it."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from aec.audio.chunks import recut
from aec.cancellers.protocol import Canceller, cancel_block
from aec.engine import EchoCanceller
from aec.metrics.stats import Problem
from aec.offline import OfflineRun
from aec.settings import Settings

Chunks = Iterable[np.ndarray]


class Stopwatch:
    """Feeds `process` single blocks, and counts the CPU time that it takes."""

    def __init__(self, process: Callable[[np.ndarray, np.ndarray], np.ndarray], rate: int) -> None:
        self._process, self._rate = process, rate
        self._cpu_s, self._frames = 0.0, 0

    def __call__(self, mic: np.ndarray, far: np.ndarray) -> np.ndarray:
        size = self._rate // 100
        blocks = [(mic[i : i + size], far[i : i + size]) for i in range(0, len(mic), size)]
        out = np.empty((len(blocks), size), np.float32)
        started = time.thread_time()
        for index, block in enumerate(blocks):
            out[index] = self._process(*block)
        self._cpu_s += time.thread_time() - started
        self._frames += len(mic)
        return out.ravel()

    @property
    def cpu_percent(self) -> float:
        return 100 * self._cpu_s * self._rate / self._frames


class BareRun:
    """A standalone canceller outside the engine, whose cost and latency are not its own."""

    problems: tuple[Problem, ...] = ()

    def __init__(self, canceller: Canceller, rate: int) -> None:
        self._block = rate // 100
        self.latency: int = getattr(canceller, "latency", 0)
        self.stopwatch = Stopwatch(partial(cancel_block, canceller), rate)

    def cancel(self, mic: Chunks, far: Chunks, frames: int) -> Iterator[np.ndarray]:
        """The output, lined up with the microphone."""
        flushed = frames + self.latency + -(frames + self.latency) % self._block
        position = -self.latency
        for pair in zip(*(recut(x, 100 * self._block, flushed) for x in (mic, far)), strict=True):
            out = self.stopwatch(*pair)
            yield out[max(0, -position) : frames - position]
            position += len(out)

    def echo_path(self) -> None:
        return None


class EngineRun(EchoCanceller):
    """A canceller behind our alignment, and before our suppressor if the settings have it."""

    problems: tuple[Problem, ...] = ()

    def __init__(self, settings: Settings, rate: int, far_channels: int, *, line_up: bool) -> None:
        super().__init__(rate, preset=settings, far_channels=far_channels, chunk_size=rate // 100)
        self._line_up = line_up
        self.stopwatch = Stopwatch(super().process, rate)

    def process(self, mic: np.ndarray, far: np.ndarray) -> np.ndarray:  # type: ignore[override]
        return self.stopwatch(mic, far)

    def cancel(self, mic: Chunks, far: Chunks, frames: int) -> Iterator[np.ndarray]:
        """The output, lined up with the microphone."""
        run = OfflineRun(self, mic, far, line_up=self._line_up)
        for chunk in run:
            self.problems = run.problems
            yield chunk
