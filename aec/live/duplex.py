"""Play and listen through real devices, with the echo removed."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from aec.audio.devices import SILENT_MICROPHONE_REMEDY
from aec.engine import EchoCanceller
from aec.errors import AecError
from aec.live.playback import Playback
from aec.live.recorder import Recorder
from aec.live.room import Room, device_room
from aec.live.worker import IDLE_CHECK_S, Worker
from aec.metrics.stats import Problem, Stats
from aec.settings import Preset

BACKLOG_BLOCKS = 3000  # 30 s: how far the reader may fall behind
DEAD_MICROPHONE_S = 2
DEAD_MICROPHONE = Problem(
    "silent-microphone", "The microphone gives exact zeros.", SILENT_MICROPHONE_REMEDY
)


class Duplex:
    """Plays what it is given, and yields the microphone without its echo.

        with aec.Duplex(16000) as audio:
            audio.play(speech)
            for block in audio:  # 10 ms of float32
                ...

    The device's callback only copies to and from rings. A worker thread cancels, and another
    writes the recording. Any thread may call any method, and one may iterate. When a device or a
    canceller fails, iteration, `wait` and `play` raise `AecError`.

    input, output: part of a device's name, or its number; None for the default.
    latency_ms: buffering asked of each device; None for the device's safe figure.
    record: a folder to hold a recording.
    duration_s: stop after this much audio.
    switchable: the cancellers that `switch` may name. They and the suppressor are loaded before
        the devices open.
    on_audio: takes the cleaned audio on the worker thread, in place of iteration.
    room: stands in for the devices.
    The rest are as for `EchoCanceller`.
    """

    def __init__(
        self,
        rate: int,
        *,
        input: str | None = None,
        output: str | None = None,
        latency_ms: float | None = None,
        canceller: str | None = None,
        suppress: bool | None = None,
        preset: Preset | None = None,
        far_channels: int = 1,
        record: str | os.PathLike[str] | None = None,
        duration_s: float | None = None,
        switchable: Sequence[str] = (),
        on_audio: Callable[[np.ndarray], None] | None = None,
        room: Room | None = None,
    ) -> None:
        if duration_s is not None and not duration_s > 0:
            raise AecError(f"the duration is {duration_s} s. Give a positive number.")
        make = partial(
            EchoCanceller, rate, preset=preset, far_channels=far_channels, chunk_size=rate // 100
        )
        self._canceller = make(canceller=canceller, suppress=suppress)
        self.rate, self.block_size = self._canceller.rate, self._canceller.block_size
        self.room = room or device_room(self.rate, input, output, latency_ms)
        if far_channels not in (1, self.room.output_channels):
            raise AecError(
                f"cannot play {far_channels} channels on this output. Mix them down to one."
            )
        self.canceller_name = self._canceller.settings.canceller
        self.suppressing = self._canceller.settings.suppress
        self.bypassed = False
        # Making each one now compiles it. One with another latency cannot be faded to.
        self.switchable = [
            name
            for name in dict.fromkeys([self.canceller_name, *switchable] if switchable else [])
            if make(canceller=name, suppress=True).latency == self._canceller.latency
        ]
        self._playback = Playback(self.rate, far_channels)
        self._backlog: deque[np.ndarray] = deque(maxlen=BACKLOG_BLOCKS)
        self._arrival = threading.Condition()
        self._worker = Worker(
            self._canceller,
            self.room,
            self._playback,
            deliver=on_audio or self._keep_for_reader,
            last_frame=np.inf if duration_s is None else duration_s * rate,
        )
        self._record = record
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        """Open the devices. Audio queued before this is played from the first block."""
        worker = self._worker
        if worker.started or worker.ended.is_set():
            raise AecError("a Duplex opens only once. Make a new one.")
        with ExitStack() as resources:
            if self._record is not None:
                worker.recorder = Recorder(Path(self._record), self._canceller, self.room.names)
                resources.callback(worker.recorder.close)
            resources.callback(self.room.close)
            worker.start()
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop, finish the recording and release the devices. It waits a few seconds at most."""
        with self._resources:
            self._worker.stop()

    def play(self, far: np.ndarray) -> None:
        """Queue audio, (frames,) or (frames, far_channels), after what is queued already.

        It returns at once. The queue holds 10 minutes; past that it raises and queues nothing.
        """
        self._worker.raise_failure()
        self._playback.play(far)

    def relay(self, far: np.ndarray) -> None:
        """In place of `play`, for short chunks that arrive in real time on another clock.

        A few tens of milliseconds are kept in hand, whatever that clock's drift and stalls.
        """
        self._playback.relay(far)

    def clear_playback(self) -> None:
        """Fall silent from the next block on, and forget the queue."""
        self._playback.clear()

    @property
    def queued(self) -> int:
        """Frames still to be played."""
        return self._playback.frames

    @property
    def frames(self) -> int:
        """Frames of microphone processed so far."""
        return self._worker.frames

    @property
    def dropouts(self) -> int:
        """How often audio has been lost."""
        return self._worker.dropouts

    def switch(
        self,
        *,
        canceller: str | None = None,
        suppress: bool | None = None,
        bypass: bool | None = None,
    ) -> None:
        """Crossfade to another canceller, or turn the suppressor or the bypass on or off."""
        if (canceller and canceller not in self.switchable) or (suppress and not self.switchable):
            raise AecError(
                f"{canceller or 'the suppressor'} cannot be switched to. "
                "Name cancellers of one latency in Duplex's `switchable`."
            )
        self._worker.switches.append(
            {"canceller": canceller, "suppress": suppress, "bypass": bypass}
        )
        self.canceller_name = canceller or self.canceller_name
        self.suppressing = self.suppressing if suppress is None else suppress
        self.bypassed = self.bypassed if bypass is None else bypass

    @property
    def stats(self) -> Stats:
        """The canceller's `stats`, with the problems of the microphone and the disk added."""
        stats = self._canceller.stats
        problems = stats.problems
        if self.frames >= DEAD_MICROPHONE_S * self.rate and not self._worker.heard_anything:
            others = (problem for problem in problems if problem.code != DEAD_MICROPHONE.code)
            problems = (DEAD_MICROPHONE, *others)
        if self.recording_failure:
            problems += (self.recording_failure,)
        return replace(stats, problems=problems)

    @property
    def recording(self) -> Path | None:
        """The folder of the recording, if there is one."""
        return self._worker.recorder.folder if self._worker.recorder else None

    @property
    def recording_failure(self) -> Problem | None:
        return self._worker.recorder.failure if self._worker.recorder else None

    def wait(self, timeout_s: float) -> bool:
        """Wait for the end of the stream, and say whether it has come."""
        ended = self._worker.ended.wait(timeout_s)
        self._worker.raise_failure()
        return ended

    def __iter__(self) -> Iterator[np.ndarray]:
        """Blocks of the cleaned microphone. A reader over 30 s behind misses the oldest."""
        if not self._worker.started:
            raise AecError("the devices are not open. Use `with aec.Duplex(...) as audio:`.")
        while not self._worker.ended.is_set() or self._backlog:
            with self._arrival:
                arrived = self._arrival.wait_for(lambda: self._backlog, IDLE_CHECK_S)
            if arrived:
                yield self._backlog.popleft()
            else:
                self._worker.raise_failure()
        self._worker.raise_failure()

    def _keep_for_reader(self, block: np.ndarray) -> None:
        with self._arrival:
            self._backlog.append(block)
            self._arrival.notify()
