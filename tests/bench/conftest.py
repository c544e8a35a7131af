import json
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import soundfile

from aec.audio.notes import Notes, Switch
from aec.audio.recording import RecordingWriter
from aec.cli import main
from aec.engine import EchoCanceller
from aec.settings import Settings
from aec.simulation.demo import demo_speech
from aec.simulation.scene import Scene, render

RATE = 16000


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """`aec`, run in this process to spare the start-up."""

    def __init__(self, monkeypatch, capfd):
        self._monkeypatch, self._capfd = monkeypatch, capfd

    def __call__(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["aec", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = self._capfd.readouterr()
        lines = [line for line in err.splitlines(keepends=True) if "compiling" not in line]
        return Result(stop.value.code, out, "".join(lines))

    def json(self, *arguments):
        status, out, err = self(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    def ranking(self, *arguments, cancellers):
        """Each canceller's figures by name, the best first."""
        chosen = [f"--canceller={name}" for name in cancellers]
        result = self.json("compare", *arguments, *chosen, "--no-mos", "--jobs=1")
        return {row["canceller"]: row for row in result["ranking"]}

    def refusal(self, *arguments):
        """The one line of a run that fails and leaves every file as it was."""

        def contents():
            return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

        before = contents()
        status, out, err = self(*arguments)
        assert (status, out, err.count("\n")) == (1, "", 1), err
        assert contents() == before
        return err


@pytest.fixture(scope="session")
def take():
    """Eight seconds of far end, with a talker in the last three."""
    far, near = demo_speech(RATE)
    scene = Scene(rate=RATE, voice_dbfs=-26, reverb_s=0.2)
    return render(scene, far[: 8 * RATE], np.pad(near, (5 * RATE, 0)))


@pytest.fixture
def aec(take, tmp_path, monkeypatch, capfd):
    """The command, in a folder that holds `take` as far.wav, mic.wav and voice.wav."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("far", "mic", "voice"):
        soundfile.write(f"{name}.wav", getattr(take, name), RATE, "FLOAT")
    return Command(monkeypatch, capfd)


@pytest.fixture
def plugins(tmp_path_factory, monkeypatch):
    """Installs bench_plugins.py as pip would, in a folder of its own."""
    site = tmp_path_factory.mktemp("site")
    shutil.copy(Path(__file__).with_name("bench_plugins.py"), site / "third_party.py")
    info = site / "third_party-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: third-party\nVersion: 1.0\n")
    names = ("Plain", "Mute", "Gate", "Quiet", "Late", "Raises", "NotANumber")
    entries = "".join(f"{name.lower()} = third_party:{name}\n" for name in names)
    (info / "entry_points.txt").write_text(f"[aec.cancellers]\n{entries}")
    monkeypatch.syspath_prepend(site)


@pytest.fixture
def recording(take, tmp_path):
    """`take` as a live run leaves it, with the canceller switched halfway."""
    settings, switch = Settings(tail_ms=200), Switch(4 * RATE, canceller="nlms")
    engine = EchoCanceller(RATE, preset=settings, chunk_size=RATE // 100)
    mic, far = (np.pad(x, (0, engine.latency)) for x in (take.mic, take.far))
    first = engine.process(mic[: switch.frame], far[: switch.frame])
    engine.switch(canceller=switch.canceller)
    out = np.append(first, engine.process(mic[switch.frame :], far[switch.frame :]))
    notes = Notes(rate=RATE, far_channels=1, settings=settings, switches=[switch], complete=True)
    writer = RecordingWriter(tmp_path / "recording", notes)
    writer.append(take.far[:, None], take.mic, out[engine.latency :])
    writer.close()
    return writer.folder
