"""The thread that cancels."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from aec.audio.notes import Dropout, Switch
from aec.engine import EchoCanceller
from aec.errors import AecError
from aec.live.capture import Capture
from aec.live.playback import Playback
from aec.live.recorder import Recorder
from aec.live.room import Room

IDLE_CHECK_S = 0.1
STOP_TIMEOUT_S = 3


class Worker:
    """Passes each captured block through `canceller` to `deliver` and the recorder.

    While it runs, no other thread processes with the canceller or switches it.
    """

    def __init__(
        self,
        canceller: EchoCanceller,
        room: Room,
        playback: Playback,
        deliver: Callable[[np.ndarray], None],
        last_frame: float,
    ) -> None:
        self._canceller, self._room, self._playback = canceller, room, playback
        self._deliver, self._last_frame = deliver, last_frame
        self._capture = Capture(canceller.rate, canceller.far_channels)
        self._thread = threading.Thread(target=self._run, name="aec-worker", daemon=True)
        self._stopping = False
        self._failure: AecError | None = None
        self.recorder: Recorder | None = None
        self.switches: deque[dict[str, Any]] = deque()
        self.ended = threading.Event()
        self.frames = 0
        self.dropouts = 0
        self.heard_anything = False

    @property
    def started(self) -> bool:
        return self._thread.ident is not None

    def start(self) -> None:
        self._room.start(self._exchange)
        self._thread.start()

    def stop(self) -> None:
        """A thread that a canceller has stuck is left behind."""
        self._stopping = True
        self._capture.wake()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(STOP_TIMEOUT_S)
        self.ended.set()

    def raise_failure(self) -> None:
        if self._capture.stuck and not self.ended.is_set():
            name = self._canceller.settings.canceller
            self._failure = AecError(f"processing with {name} is stuck. Try another canceller.")
        if self._failure:
            raise self._failure

    def _exchange(self, mic: np.ndarray, speaker: np.ndarray) -> None:
        """The device's callback: it only copies."""
        self._playback.ring.read_into(speaker)
        self._capture.put(mic, speaker)

    def _run(self) -> None:
        try:
            while self.frames < self._last_frame and not self._stopping and not self._failure:
                block = self._capture.take(IDLE_CHECK_S)
                self._playback.top_up(at_least=self._canceller.rate // 2)
                self._apply_switches()
                if block:
                    self._cancel(*block)
                self._check_devices()
            if self.recorder:
                self.recorder.finish()
        except AecError as error:
            self._failure = error
        except Exception as error:
            self._failure = AecError(f"passing on the cleaned audio failed: {error!r}.")
            self._failure.__cause__ = error
        finally:
            self._playback.clear()
            self.ended.set()

    def _apply_switches(self) -> None:
        while self.switches:
            change = self.switches.popleft()
            self._canceller.switch(**change)
            if self.recorder:
                self.recorder.note(Switch(self.frames, **change))

    def _cancel(self, mic: np.ndarray, far: np.ndarray) -> None:
        out = self._canceller.process(mic, far)
        self.frames += len(mic)
        self.heard_anything = self.heard_anything or bool(mic.any())
        if self.recorder:
            self.recorder.write(far, mic, out)
        self._deliver(out)

    def _check_devices(self) -> None:
        try:
            dropout = self._room.check()
        except AecError as error:
            self._failure = error  # the canceller is sound, so the recording can be finished
            return
        if cause := "overrun" if self._capture.take_overrun() else dropout:
            self.dropouts += 1
            self._canceller.report_dropout()
            if self.recorder:
                self.recorder.note(Dropout(self.frames, cause))
