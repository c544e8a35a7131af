"""Play and listen through real devices, with the echo removed."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Protocol, Self

import numpy as np

from aec.audio.devices import SILENT_MICROPHONE_REMEDY, choose, list_devices
from aec.audio.recording import Dropout, Switch
from aec.audio.ring import Ring
from aec.audio.stream import Stream
from aec.engine import EchoCanceller
from aec.errors import AecError
from aec.live.playback import Playback
from aec.live.recorder import Recorder
from aec.metrics.stats import Problem, Stats
from aec.settings import Preset

CAPTURE_S = 5  # how long the worker may stall before audio is lost
BACKLOG_BLOCKS = 3000  # 30 s: how long the reader may
IDLE_CHECK_S = 0.1
CLOSE_TIMEOUT_S = 3
DEAD_MICROPHONE_S = 2
DEAD_MICROPHONE = Problem(
    "silent-microphone", "The microphone gives exact zeros.", SILENT_MICROPHONE_REMEDY
)


class Room(Protocol):
    """A loudspeaker and a microphone on one clock. `aec.audio.stream.Stream` is the real one."""

    names: dict[str, str]
    output_channels: int

    def start(self, exchange: Callable[[np.ndarray, np.ndarray], None]) -> None: ...
    def check(self) -> str | None: ...
    def close(self) -> None: ...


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
    switchable: the other cancellers that `switch` may name. Naming any, or none with `()`, loads
        them and the suppressor before the devices open.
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
        switchable: Iterable[str] | None = None,
        on_audio: Callable[[np.ndarray], None] | None = None,
        room: Room | None = None,
    ) -> None:
        if duration_s is not None and not duration_s > 0:
            raise AecError(f"the duration is {duration_s} s. Give a positive number.")
        self.room = room or device_room(rate, input, output, latency_ms)
        if far_channels not in (1, self.room.output_channels):
            raise AecError(
                f"cannot play {far_channels} channels on this output. Mix them down to one."
            )
        self._canceller = EchoCanceller(
            rate,
            canceller=canceller,
            suppress=suppress,
            preset=preset,
            far_channels=far_channels,
            chunk_size=rate // 100,
        )
        self.rate, self.block_size = self._canceller.rate, self._canceller.block_size
        self.far_channels = far_channels
        self.canceller_name = self._canceller.settings.canceller
        self.suppressing = self._canceller.settings.suppress
        self.bypassed = False
        self.switchable: list[str] = []
        if switchable is not None:
            self.switchable = list(dict.fromkeys([self.canceller_name, *switchable]))
            self._canceller.prepare(self.switchable)
        self.frames = 0  # processed so far
        self.dropouts = 0
        self._last_frame = np.inf if duration_s is None else duration_s * rate
        self._heard = False
        self._playback = Playback(rate, far_channels)
        self._capture = Ring(CAPTURE_S * rate, 1 + far_channels)
        self._overrun = False
        self._wakeups: SimpleQueue[None] = SimpleQueue()
        self._switches: deque[dict[str, Any]] = deque()
        self._on_audio = on_audio or self._keep_for_reader
        self._cleaned: deque[np.ndarray] = deque(maxlen=BACKLOG_BLOCKS)
        self._progress = threading.Condition()
        self._record = record
        self._recorder: Recorder | None = None
        self._worker = threading.Thread(target=self._work, name="aec-worker", daemon=True)
        self._closing = False
        self._ended = threading.Event()
        self._failure: AecError | None = None
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        """Open the devices. Audio queued before this is played from the first block."""
        if self._closing or self._worker.ident:
            raise AecError("a Duplex opens only once. Make a new one.")
        with ExitStack() as resources:
            if self._record is not None:
                self._recorder = Recorder(Path(self._record), self._canceller, self.room.names)
                resources.callback(self._recorder.close)
            resources.callback(self.room.close)
            self.room.start(self._exchange)
            self._worker.start()
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop, finish the recording and release the devices. It waits a few seconds at most."""
        self._closing = True
        self._wakeups.put(None)
        with self._resources:
            if self._worker.is_alive() and self._worker is not threading.current_thread():
                self._worker.join(CLOSE_TIMEOUT_S)
            self._end()

    def play(self, far: np.ndarray) -> None:
        """Queue audio, (frames,) or (frames, far_channels), after what is queued already.

        It returns at once. The queue holds 10 minutes; past that it raises and queues nothing.
        """
        self._raise_failure()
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
                f"{canceller or 'the suppressor'} was not loaded before the devices opened. "
                "Pass `switchable` to Duplex."
            )
        self._switches.append({"canceller": canceller, "suppress": suppress, "bypass": bypass})
        self.canceller_name = canceller or self.canceller_name
        self.suppressing = self.suppressing if suppress is None else suppress
        self.bypassed = self.bypassed if bypass is None else bypass

    @property
    def stats(self) -> Stats:
        """The canceller's `stats`, with the problems of the microphone and the disk added."""
        stats = self._canceller.stats
        problems = stats.problems
        if self.frames >= DEAD_MICROPHONE_S * self.rate and not self._heard:
            others = (problem for problem in problems if problem.code != DEAD_MICROPHONE.code)
            problems = (DEAD_MICROPHONE, *others)
        if self.recording_failure:
            problems += (self.recording_failure,)
        return replace(stats, problems=problems)

    @property
    def recording(self) -> Path | None:
        """The folder of the recording, if there is one."""
        return self._recorder.folder if self._recorder else None

    @property
    def recording_failure(self) -> Problem | None:
        return self._recorder.failure if self._recorder else None

    def wait(self, timeout_s: float) -> bool:
        """Wait for the end of the stream, and say whether it has come."""
        ended = self._ended.wait(timeout_s)
        self._raise_failure()
        return ended

    def __iter__(self) -> Iterator[np.ndarray]:
        """Blocks of the cleaned microphone. A reader over 30 s behind misses the oldest."""
        if not self._worker.ident:
            raise AecError("the devices are not open. Use `with aec.Duplex(...) as audio:`.")
        while True:
            with self._progress:
                while not self._cleaned and not self._ended.is_set():
                    self._progress.wait(IDLE_CHECK_S)  # Windows sees no Ctrl-C in an endless wait
                if not self._cleaned:
                    break
                block = self._cleaned.popleft()
            yield block
        self._raise_failure()

    def _exchange(self, mic: np.ndarray, speaker: np.ndarray) -> None:
        """The device's callback, for one block. Each wakes the worker once."""
        self._playback.ring.read_into(speaker)
        if self._capture.write(mic, speaker[:, : self.far_channels]):
            self._wakeups.put(None)
        else:
            self._overrun = True

    def _work(self) -> None:
        try:
            self._cancel_until_the_end()
            if self._recorder:
                self._recorder.finish()
        except AecError as error:
            self._failure = self._failure or error
        except Exception as error:
            self._failure = AecError(
                f"processing with {self.canceller_name} failed: {error!r}. "
                "Try another canceller, and tell this one's author."
            )
            self._failure.__cause__ = error
        finally:
            self._playback.clear()
            self._end()

    def _cancel_until_the_end(self) -> None:
        while self.frames < self._last_frame:
            with suppress(Empty):
                self._wakeups.get(timeout=IDLE_CHECK_S)
            self._playback.top_up(at_least=self.rate // 2)
            self._apply_switches()
            if self._capture.frames >= self.block_size:
                self._cancel_block()
            if self._closing:
                return
            try:
                dropout = self.room.check()
            except AecError as error:
                self._failure = error  # the canceller is sound, so the recording can be finished
                return
            if self._overrun:
                self._overrun, dropout = False, "overrun"
            if dropout:
                self._report_dropout(dropout)

    def _cancel_block(self) -> None:
        captured = self._capture.read(self.block_size)
        mic, far = captured[:, 0], captured[:, 1:]
        out = self._canceller.process(mic, far)
        self.frames += len(mic)
        self._heard = self._heard or bool(mic.any())
        if self._recorder:
            self._recorder.write(far, mic, out)
        self._on_audio(out)

    def _apply_switches(self) -> None:
        while self._switches:
            change = self._switches.popleft()
            self._canceller.switch(**change)
            if self._recorder:
                self._recorder.note(Switch(self.frames, **change))

    def _report_dropout(self, cause: str) -> None:
        self.dropouts += 1
        self._canceller.report_dropout()
        if self._recorder:
            self._recorder.note(Dropout(self.frames, cause))

    def _keep_for_reader(self, block: np.ndarray) -> None:
        with self._progress:
            self._cleaned.append(block)
            self._progress.notify()

    def _end(self) -> None:
        with self._progress:
            self._ended.set()
            self._progress.notify_all()

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure


def device_room(
    rate: int, input: str | None, output: str | None, latency_ms: float | None
) -> Stream:
    """One full-duplex stream on the devices with these names."""
    microphone, speaker = choose(list_devices(), input=input, output=output)
    return Stream(rate, input=microphone, output=speaker, latency_ms=latency_ms)
