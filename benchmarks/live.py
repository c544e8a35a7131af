"""What `aec live` and `aec call` cost, in the tests' virtual room. Linux only."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.signal import get_window

import aec
from aec.cancellers.registry import builtin_names
from aec.simulation.demo import demo_speech

sys.path.append(str(Path(__file__).parents[1] / "tests" / "live"))
from live_tools import AEC, Terminal
from virtual_room import RATE, RAW, VirtualRoom, wait_for

STARTS = 5
SETTLE_S, CPU_S = 3, 10
BEEPS = 7
BEEP_LEVEL = 0.2


def rows() -> Iterator[dict[str, str]]:
    """With default options and the meter on."""
    aec.EchoCanceller(RATE).prepare(builtin_names)
    for server in ("pulseaudio", "pipewire"):
        with VirtualRoom(server) as room:
            first_audio_s = np.median([_first_audio_s(room) for _ in range(STARTS)])
            row = {"First audio": f"{first_audio_s:.2f} s", "`aec live`": _live_cpu(room)}
            yield {"Server": server} | row | _call(room)


class Onsets:
    """The times at which a source's sound passes `level` after half a second below it."""

    def __init__(self, room: VirtualRoom, source: str, level: float) -> None:
        self.times: list[float] = []
        command = ("parec", *RAW, f"--device={source}", "--latency-msec=5")
        self.process = room.start(*command, stdout=subprocess.PIPE)
        self.process.stdout.peek(1)
        threading.Thread(target=self._listen, args=(level,), daemon=True).start()

    def _listen(self, level: float) -> None:
        last_loud = -np.inf
        while raw := self.process.stdout.read(4 * RATE // 1000):
            if np.abs(np.frombuffer(raw, "<f4")).max() > level:
                now = time.perf_counter()
                if now - last_loud > 0.5:
                    self.times.append(now)
                last_loud = now


def _first_audio_s(room: VirtualRoom) -> float:
    """From the start of the process to the first sample that is not zero at the speaker."""
    speaker = Onsets(room, "speaker.monitor", 0)
    started = time.perf_counter()
    with Terminal(*AEC, "live", "--no-record", env=room.env):
        wait_for(lambda: speaker.times, "audio")
    speaker.process.kill()
    time.sleep(0.5)  # for the speaker's buffer to empty
    return speaker.times[0] - started


def _live_cpu(room: VirtualRoom) -> str:
    with Terminal(*AEC, "live", "--record", room.home / "take", env=room.env) as terminal:
        terminal.expect("ERLE")
        return _cpu(terminal.process.pid)


def _call(room: VirtualRoom) -> dict[str, str]:
    with Terminal(*AEC, "call", env=room.env) as terminal:
        terminal.expect("ERLE")
        room.start(
            "parec", *RAW, "--device=aec_mic", "--latency-msec=20", stdout=subprocess.DEVNULL
        )
        player = _play(room, demo_speech(RATE)[0])
        cpu_share = _cpu(terminal.process.pid)
        player.kill()
        time.sleep(SETTLE_S)
        beep = 2 * BEEP_LEVEL * np.sin(2 * np.pi * 1000 / RATE * np.arange(RATE // 20))
        beep *= get_window(("tukey", 0.1), len(beep))
        beeps = np.tile(np.pad(beep, (RATE, 0)), BEEPS + 1)
        return {
            "`aec call`": cpu_share,
            "Microphone delay": _delay(
                room, "microphone", "aec_mic", lambda: room.talk(beeps[: -len(beep)])
            ),
            "Speaker delay": _delay(
                room, "aec_speaker.monitor", "speaker.monitor", lambda: _play(room, beeps)
            ),
        }


def _play(room: VirtualRoom, samples: np.ndarray) -> subprocess.Popen:
    samples.astype("<f4").tofile(path := room.home / "far.raw")
    return room.start("pacat", *RAW, "--device=aec_speaker", "--latency-msec=50", path)


def _delay(room: VirtualRoom, before: str, after: str, make_beeps: Callable[[], object]) -> str:
    """How much later a program hears the same beeps on `after` than on `before`."""
    early, late = Onsets(room, before, BEEP_LEVEL), Onsets(room, after, BEEP_LEVEL)
    make_beeps()
    wait_for(lambda: len(late.times) >= BEEPS, f"beeps on {after}")
    early.process.kill()
    late.process.kill()
    return f"{1000 * np.median(np.subtract(late.times[:BEEPS], early.times[:BEEPS])):.0f} ms"


def _cpu(pid: int) -> str:
    """The share of one core."""
    time.sleep(SETTLE_S)
    cpu_s, started = _cpu_s(pid), time.perf_counter()
    time.sleep(CPU_S)
    return f"{(_cpu_s(pid) - cpu_s) / (time.perf_counter() - started):.1%}"


def _cpu_s(pid: int) -> float:
    """Of every thread of the process and of the tools that it runs."""
    total = 0.0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        total += int((thread / "schedstat").read_text().split()[0]) / 1e9
        total += sum(_cpu_s(int(child)) for child in (thread / "children").read_text().split())
    return total
