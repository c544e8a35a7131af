"""`aec call` as a meeting program meets it, on PulseAudio and on PipeWire."""

import signal
import time

import numpy as np
import pytest
from live_tools import AEC, CAPTURED, erle_db, finish
from virtual_room import RATE, RAW, wait_for

from aec.simulation.demo import demo_speech

VIRTUAL = {"aec_speaker", "aec_speaker.monitor", "aec_mic"}
both_servers = pytest.mark.parametrize("room", ["pulseaudio", "pipewire"], indirect=True)


def start_call(room, *options, **process_options):
    call = room.start(*AEC, "call", "--latency-ms", "100", *options, **CAPTURED, **process_options)
    lines = []
    while "ready" not in (line := call.stderr.readline()):
        assert line, lines
        lines.append(line)
    return call


def end(call):
    call.terminate()
    finish(call)


class Listener:
    """A program that records a source."""

    def __init__(self, room, source, folder):
        self._path = folder / f"{source}.raw"
        with self._path.open("wb") as file:
            room.start("parec", *RAW, f"--device={source}", "--latency-msec=20", stdout=file)

    def last_second(self):
        start = max(0, self._path.stat().st_size // 4 - RATE)
        return np.fromfile(self._path, "<f4", RATE, offset=4 * start)


def assert_carries_a_call(room, folder, sink, source):
    """The far end reaches the room but not `source`; a sound in the room reaches it unbroken."""
    np.tile(demo_speech(RATE)[0], 5).tofile(folder / "far.raw")
    raw, cleaned = Listener(room, "microphone", folder), Listener(room, source, folder)
    player = room.start("pacat", *RAW, f"--device={sink}", "--latency-msec=100", folder / "far.raw")

    def echo_is_gone():
        mic, out = raw.last_second(), cleaned.last_second()
        return len(out) == RATE and mic.std() > 0.01 and erle_db(mic, out) > 25

    def tone_is_whole():
        power = np.abs(np.fft.rfft(cleaned.last_second()) / RATE) ** 2
        return power[440] > 0.99 * 0.05**2 and power[440] > 0.999 * power.sum()

    wait_for(echo_is_gone, "the echo to go")
    player.kill()
    room.talk(0.1 * np.sin(2 * np.pi * 440 / RATE * np.arange(100 * RATE)))
    wait_for(tone_is_whole, "a second of the room's tone")


@both_servers
def test_gives_an_echo_free_microphone_and_leaves_no_trace(room, tmp_path):
    (cwd := tmp_path / "cwd").mkdir()
    before = room.devices()
    call = start_call(room, cwd=cwd)
    wait_for(lambda: room.devices() == before | VIRTUAL, "the devices")
    assert room.defaults() == ("speaker", "microphone")
    assert_carries_a_call(room, tmp_path, "aec_speaker", "aec_mic")
    end(call)
    wait_for(lambda: room.devices() == before, "the devices to go")
    assert not list(cwd.iterdir()) and not list(room.home.glob("aec*"))


@both_servers
def test_takes_the_defaults_when_asked_and_cleans_up_after_a_crash(room, tmp_path):
    before = room.devices()
    crashed = start_call(room, "--set-default")
    wait_for(lambda: room.defaults() == ("aec_speaker", "aec_mic"), "the new defaults")
    assert_carries_a_call(room, tmp_path, "@DEFAULT_SINK@", "@DEFAULT_SOURCE@")
    assert "another `aec call`" in finish(room.start(*AEC, "call", **CAPTURED), status=1)[1]
    assert room.devices() >= VIRTUAL
    crashed.kill()
    crashed.wait()
    call = start_call(room)
    wait_for(lambda: room.devices() == before | VIRTUAL, "one set of devices")
    assert room.defaults() == ("speaker", "microphone")
    end(call)
    wait_for(lambda: room.devices() == before, "the devices to go")


@both_servers
def test_survives_the_user_making_its_devices_the_defaults(room, tmp_path):
    call = start_call(room)
    wait_for(lambda: room.devices() >= VIRTUAL, "the devices")
    room.pactl("set-default-sink", "aec_speaker")
    room.pactl("set-default-source", "aec_mic")
    assert_carries_a_call(room, tmp_path, "aec_speaker", "aec_mic")
    end(call)
    wait_for(lambda: room.defaults() == ("speaker", "microphone"), "the old defaults")


@both_servers
def test_goes_on_after_the_server_stalls(room, tmp_path):
    call = start_call(room)
    room.server.send_signal(signal.SIGSTOP)
    time.sleep(2)
    room.server.send_signal(signal.SIGCONT)
    assert_carries_a_call(room, tmp_path, "aec_speaker", "aec_mic")
    end(call)


def test_named_devices_carry_a_call(room, tmp_path):
    room.add_cable("cable_far")
    room.add_cable("cable_mic")
    call = start_call(room, "--far-from", "cable_far", "--send-to", "cable_mic")
    assert not room.devices() & VIRTUAL
    assert_carries_a_call(room, tmp_path, "cable_far", "cable_mic.monitor")
    end(call)


def test_a_microphone_that_vanishes_ends_the_call(room):
    call = start_call(room)
    room.pactl("unload-module", room.microphone_module)
    assert "microphone is gone" in finish(call, status=1)[1]
    assert not room.devices() & VIRTUAL


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_dead_server_ends_the_call(room, fault):
    call = start_call(room)
    room.server.send_signal(fault)
    assert "sound server died" in finish(call, status=1)[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--input", "tuba"], "microphone"),
        (["--far-from", "pulse"], "give both"),
        (["--far-from", "pulse", "--send-to", "pulse"], "feed back"),
        (["--rate", "-1"], "sample rate"),
    ],
)
def test_bad_options_get_one_line_and_leave_no_devices(room, options, message):
    _, errors = finish(room.start(*AEC, "call", *options, **CAPTURED), status=1)
    assert message in errors and errors.count("\n") == 1
    assert not room.devices() & VIRTUAL
