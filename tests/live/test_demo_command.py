"""The shared live loop, through `aec demo`, which needs no sound server."""

import json
import os
import shlex
import signal
import subprocess
import sys

import numpy as np
import pytest
from live_tools import AEC, CAPTURED, Terminal, assert_replays, finish, recorded_s, track
from virtual_room import wait_for

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


def aec_after(preparation):
    return sys.executable, "-c", f"{preparation}\nimport aec.cli; aec.cli.main()"


WITHOUT_PORTAUDIO = aec_after(
    "import ctypes.util as u; find = u.find_library\n"
    "u.find_library = lambda name: None if 'portaudio' in name else find(name)"
)


# In a fresh process, with a far end that is not heard, so that the wide search for it runs too.
EVERY_SWITCH = """
import gc, numba, numpy as np, aec
from aec.cancellers.registry import builtin_names
from aec.live.simulated_room import SimulatedRoom

def signatures():
    kernels = (one for one in gc.get_objects() if type(one) is numba.core.registry.CPUDispatcher)
    return sum(len(kernel.signatures) for kernel in kernels)

far, mic = np.random.default_rng(0).uniform(-0.1, 0.1, (2, 160000)).astype(np.float32)
audio = aec.Duplex(16000, room=SimulatedRoom(mic, 16000), suppress=False, switchable=builtin_names)
audio.play(far)
before = signatures()
with audio:
    for name in builtin_names:
        audio.switch(canceller=name, suppress=True, bypass=name == "density")
        audio.wait(0.1)
    while not audio.stats.problems:
        audio.wait(0.1)
assert signatures() == before > 0
print(audio.stats.problems[0].code)
"""


@pytest.fixture
def start():
    started = []

    def start(*command, **options):
        started.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, **CAPTURED, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def test_runs_without_portaudio_and_leaves_no_files(start, tmp_path):
    command = (*WITHOUT_PORTAUDIO, "demo", "--duration", "3", "--json")
    output, errors = finish(start(*command, cwd=tmp_path))
    result = json.loads(output)
    assert result["seconds"] == 3 and result["problems"] == []
    assert result["erle_db"] > 3 and result["delay_ms"] == pytest.approx(60, abs=5)
    assert "0:03  ERLE" in errors and "\x1b" not in errors
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' wheels include PortAudio")
def test_live_without_portaudio_says_how_to_install_it(start, tmp_path):
    _, errors = finish(start(*WITHOUT_PORTAUDIO, "live", cwd=tmp_path), status=1)
    assert "apt install libportaudio2" in errors and errors.count("\n") == 1
    assert not list(tmp_path.iterdir())


@posix
def test_keys_switch_and_the_terminal_is_restored(tmp_path):
    import termios

    with Terminal(*AEC, "demo", "--duration", "90", "--record", tmp_path) as terminal:
        terminal.expect("dBFS")
        assert not termios.tcgetattr(terminal.device)[3] & termios.ECHO
        for key, shown in (("c", "density"), ("s", "suppressor off"), ("b", "bypassed")):
            terminal.press(key)
            terminal.expect(shown)
        terminal.press("q")
        terminal.expect("aec replay")
        assert terminal.process.wait(60) == 0
        assert termios.tcgetattr(terminal.device)[3] & termios.ECHO
    switches = assert_replays(tmp_path).notes.switches
    assert [(one.canceller, one.suppress, one.bypass) for one in switches] == [
        ("density", None, None),
        (None, False, None),
        (None, None, True),
    ]


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_ends_with_a_summary_and_a_command_that_replays(start, tmp_path, name):
    folder = tmp_path / "it's $HOME; [b]ü"
    process = start(*AEC, "demo", "--record", folder)
    wait_for(lambda: recorded_s(folder) > 0.5, "audio")
    process.send_signal(signal.Signals[name])
    command = finish(process)[0].splitlines()[-1].removeprefix("Replay").strip()
    assert assert_replays(folder).notes.complete
    finish(start(*AEC, *shlex.split(command)[1:]))
    np.testing.assert_array_equal(track(folder, "replayed"), track(folder, "out"))


@posix
def test_kill_9_loses_under_a_second(start, tmp_path):
    process = start(*AEC, "demo", "--record", tmp_path)
    next(line for line in process.stderr if line.startswith("0:02"))
    process.kill()
    process.wait()
    assert recorded_s(tmp_path) > 1
    assert not assert_replays(tmp_path).notes.complete


@posix
def test_audio_goes_on_when_the_disk_is_full(start, tmp_path):
    limited = aec_after("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (70001, 70001))")
    process = start(*limited, "demo", "--duration", "2.5", "--record", tmp_path, "--json")
    output, errors = finish(process, status=1)
    assert json.loads(output)["seconds"] == 2.5
    assert "The recording stopped early" in errors
    assert 0 < recorded_s(tmp_path) < 1.1
    assert_replays(tmp_path)


def test_an_exception_in_a_plug_in_is_one_line_and_loses_nothing(plug_ins, start, tmp_path):
    process = start(*AEC, "demo", "--canceller", "crashing", "--record", tmp_path)
    last = finish(process, status=1)[1].splitlines()[-1]
    assert "crashing" in last and "out of cheese" in last
    assert recorded_s(tmp_path) > 0.8


@posix
def test_a_plug_in_that_hangs_cannot_keep_it_from_stopping(plug_ins, start, tmp_path):
    process = start(*AEC, "demo", "--canceller", "hanging", "--record", tmp_path)
    assert process.stdout.readline() == "hanging\n"
    process.terminate()
    assert "aec replay" in finish(process)[0]
    assert recorded_s(tmp_path) > 0.8


def test_a_first_run_says_that_it_compiles(start, tmp_path):
    process = start(*AEC, "demo", env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert "compiling" in process.stderr.readline()


def test_nothing_is_compiled_while_the_stream_is_open(start):
    assert finish(start(sys.executable, "-c", EVERY_SWITCH))[0] == "no-echo\n"


def test_an_impossible_duration_is_refused(start):
    _, errors = finish(start(*AEC, "demo", "--duration", "nan"), status=1)
    assert "positive number" in errors and errors.count("\n") == 1
