"""Writing a recording on a thread of its own, so that a slow or full disk never holds up audio."""

import threading
from collections import deque
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from aec.audio.notes import Dropout, Notes, Switch
from aec.audio.recording import RecordingWriter
from aec.audio.ring import Ring
from aec.engine import EchoCanceller
from aec.metrics.stats import Problem

WRITE_EVERY_S = 0.2  # and so about the most that a crash loses
RING_S = 20  # how long the disk may stall
MAX_NOTED_DROPOUTS = 1000  # the notes are rewritten for each
CLOSE_TIMEOUT_S = 5


class Recorder:
    """Records what `canceller` is given and returns. One thread calls `note` and `write`.

    When writing fails, the recording ends where it stands and `failure` says why.
    """

    def __init__(self, folder: Path, canceller: EchoCanceller, devices: dict[str, str]) -> None:
        notes = Notes(
            aec_version=version("aec-newton"),
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            rate=canceller.rate,
            far_channels=canceller.far_channels,
            settings=canceller.settings,
            devices=devices,
        )
        self.failure: Problem | None = None
        self._writer = RecordingWriter(folder, notes)
        self._canceller = canceller
        self._ring = Ring(RING_S * canceller.rate, canceller.far_channels + 2)
        self._events: deque[Switch | Dropout] = deque()
        self._latency_left = canceller.latency
        self._tail: np.ndarray | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="aec-recorder", daemon=True)
        self._thread.start()

    @property
    def folder(self) -> Path | None:
        """Where the recording is; None once an empty one has been removed."""
        return self._writer.folder if self._thread.is_alive() or self._writer.frames else None

    def note(self, event: Switch | Dropout) -> None:
        if not self.failure:
            self._events.append(event)

    def write(self, far: np.ndarray, mic: np.ndarray, out: np.ndarray) -> None:
        if not self.failure and not self._ring.write(far, mic[:, None], out[:, None]):
            self._fail(f"the disk fell {RING_S} s behind")  # with a gap it would not replay

    def finish(self) -> None:
        """Draw the last of the output from the canceller with silence, as a replay does."""
        canceller = self._canceller
        silence = np.zeros((canceller.latency, 1 + canceller.far_channels), np.float32)
        self._tail = canceller.process(silence[:, 0], silence[:, 1:])

    def close(self) -> None:
        self._closing.set()
        self._thread.join(CLOSE_TIMEOUT_S)
        if self._thread.is_alive():
            self._fail("the disk does not answer")

    def _run(self) -> None:
        writer = self._writer
        try:
            while not self._closing.wait(WRITE_EVERY_S):
                self._write_pending()
            self._write_pending()
            if self._tail is not None and not self.failure:
                nothing = np.zeros(0)
                writer.append(nothing, nothing, self._tail[self._latency_left :])
                writer.notes.complete = True
                writer.save_notes()
        except OSError as error:
            self._fail(error.strerror or str(error))
        finally:
            if writer.frames:
                writer.close()
            else:
                writer.discard()

    def _write_pending(self) -> None:
        # Audio is taken before events, so every switch that shaped it is among them.
        samples = self._ring.read(self._ring.frames)
        notes, changed = self._writer.notes, False
        while self._events:
            event = self._events.popleft()
            if isinstance(event, Switch):
                notes.switches.append(event)
            elif len(notes.dropouts) < MAX_NOTED_DROPOUTS:
                notes.dropouts.append(event)
            else:
                continue
            changed = True
        if changed:
            self._writer.save_notes()
        if len(samples):
            early = min(self._latency_left, len(samples))
            self._latency_left -= early
            self._writer.append(samples[:, :-2], samples[:, -2], samples[early:, -1])

    def _fail(self, cause: str) -> None:
        self.failure = self.failure or Problem(
            "recording-failed",
            f"The recording stopped early: {cause}.",
            "Free some space, or record on another disk.",
        )
