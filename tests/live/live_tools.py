"""What the tests of live use share."""

import contextlib
import os
import re
import select
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile
from virtual_room import wait_for

from aec.audio.recording import Recording
from aec.audio.reenactment import Reenactment
from aec.offline import OfflineRun

ROOT = Path(__file__).parents[2]
AEC = (sys.executable, "-m", "aec")
CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
PLUG_INS = """
import time

class Crashing:
    def __init__(self, **_):
        self.blocks = 0

    def process(self, mic, far):
        self.blocks += 1
        if self.blocks > 100:
            self.misbehave()
        return mic

    def misbehave(self):
        raise RuntimeError("out of cheese")

class Hanging(Crashing):
    def misbehave(self):
        print("hanging", flush=True)
        time.sleep(1000)
"""


def require(lacking):
    """Skip for what this machine lacks; in CI that is a failure."""
    if lacking:
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"needs {', '.join(lacking)}")


def examples(page, language):
    """The fenced blocks in that language on a page of the docs."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def track(folder, name):
    return soundfile.read(folder / f"{name}.wav", dtype="float32")[0]


def recorded_s(folder):
    with contextlib.suppress(soundfile.LibsndfileError):
        return soundfile.info(folder / "out.wav").duration
    return 0


def erle_db(mic, out):
    return 10 * np.log10((np.sum(mic**2.0) + 1e-9) / (np.sum(out**2.0) + 1e-9))


def wait_for_cancellation(folder, at_least_db, rate=48000):
    """Wait for a new second of recording that is cancelled so well. A busy machine takes longer."""
    start_s = recorded_s(folder)

    def cancelled():
        end = round(recorded_s(folder) * rate)
        if end < (start_s + 1) * rate:
            return False
        mic, out = (
            soundfile.read(folder / f"{name}.wav", start=end - rate, stop=end)[0]
            for name in ("mic", "out")
        )
        return mic.std() > 0.005 and erle_db(mic, out) >= at_least_db

    wait_for(cancelled, f"{at_least_db} dB of cancellation")


def replay(recording):
    signals = recording.mic_chunks(), recording.far_chunks()
    return OfflineRun(Reenactment(recording.notes), *signals, line_up=False)


def assert_replays(folder):
    """A replay gives out.wav: all of it, and no more if the recording was finished."""
    recording, out = Recording(folder), track(folder, "out")
    replayed = np.concatenate(list(replay(recording)))
    assert len(out)
    np.testing.assert_array_equal(
        replayed if recording.notes.complete else replayed[: len(out)], out
    )
    return recording


def finish(process, status=0):
    """Its standard output and error, once it has ended with `status`."""
    output, errors = process.communicate(timeout=90)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return output, errors


class Terminal(contextlib.ExitStack):
    """A command on a pseudo-terminal of 80 columns."""

    def __init__(self, *command, env=os.environ):
        super().__init__()
        self.keyboard, self.device = os.openpty()
        self.callback(os.close, self.keyboard)
        self.callback(os.close, self.device)
        env = env | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24", "PYTHONUTF8": "1"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.device)
        self.process = self.enter_context(subprocess.Popen(command, env=env, **streams))
        self.callback(self.process.kill)
        self._shown = bytearray()
        self._closing = False
        reader = threading.Thread(target=self._read)
        reader.start()
        self.callback(reader.join)
        self.callback(setattr, self, "_closing", True)

    def press(self, keys):
        self._shown.clear()
        os.write(self.keyboard, keys.encode())

    def expect(self, text):
        try:
            wait_for(lambda: text.encode() in self._shown, text)
        except AssertionError as error:
            error.add_note(self._shown[-2000:].decode(errors="replace"))
            raise

    def _read(self):
        while not self._closing:
            if select.select([self.keyboard], [], [], 0.1)[0]:
                self._shown += os.read(self.keyboard, 65536)
