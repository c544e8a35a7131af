"""`aec live` through real PortAudio and a real PulseAudio server."""

import json
import signal
import sys
import time

import numpy as np
import pytest
import soundfile
from live_tools import (
    AEC,
    CAPTURED,
    ROOT,
    assert_replays,
    examples,
    finish,
    recorded_s,
    track,
    wait_for_cancellation,
)
from virtual_room import RATE, wait_for

from aec.simulation.demo import demo_speech

AGENT = ROOT / "examples" / "agent.py"


def start_live(room, folder, *options):
    """With buffers long enough for a busy machine."""
    return room.start(*AEC, "live", "--latency-ms", "100", "--record", folder, *options, **CAPTURED)


def latest_delay_ms(folder):
    mic = track(folder, "mic")
    far = track(folder, "far")[: len(mic)]
    cross = np.fft.rfft(mic[-RATE:], 2 * RATE) * np.fft.rfft(far[-RATE:], 2 * RATE).conj()
    return 1000 * np.fft.irfft(cross / (np.abs(cross) + 1e-9)).argmax() / RATE


@pytest.mark.parametrize("who", ["process", "server"])
def test_cancels_and_recovers_from_a_stall(room, tmp_path, who):
    live = start_live(room, tmp_path)
    wait_for_cancellation(tmp_path, 25)
    delay_ms = latest_delay_ms(tmp_path)
    stalled = live if who == "process" else room.server
    stalled.send_signal(signal.SIGSTOP)
    time.sleep(2)
    stalled.send_signal(signal.SIGCONT)
    resumed_s = recorded_s(tmp_path)
    wait_for(lambda: recorded_s(tmp_path) > resumed_s + 2, "audio after the stall")
    wait_for_cancellation(tmp_path, 20)
    assert latest_delay_ms(tmp_path) < delay_ms + 80
    live.send_signal(signal.SIGINT)
    assert "aec replay" in finish(live)[0]
    assert "stall" in {one.cause for one in assert_replays(tmp_path).notes.dropouts}


def test_loops_a_stereo_file_and_records_by_default(room, tmp_path):
    sound = np.random.default_rng(0).uniform(-0.2, 0.2, (RATE // 3, 2)).astype(np.float32)
    soundfile.write(tmp_path / "far.wav", sound, RATE, "FLOAT")
    options = ("--far", "far.wav", "--duration", "1.5", "--input", "PULS", "--json")
    output, errors = finish(room.start(*AEC, "live", *options, cwd=tmp_path, **CAPTURED))
    result = json.loads(output)
    assert result["devices"] == {"input": "pulse", "output": "default"}
    assert result["recording"].startswith("recordings/") and result["recording"] in errors
    folder = tmp_path / result["recording"]
    np.testing.assert_array_equal(track(folder, "far"), np.tile(sound / 2, (5, 1))[:72000])
    assert_replays(folder)


def test_a_muted_microphone_is_explained(room, tmp_path):
    room.pactl("set-source-mute", "microphone", "1")
    live = room.start(*AEC, "live", "--no-record", "--duration", "2.5", cwd=tmp_path, **CAPTURED)
    assert "exact zeros. Unmute it" in finish(live)[1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_dead_server_ends_the_run_and_loses_nothing(room, tmp_path, fault):
    live = start_live(room, tmp_path)
    wait_for(lambda: recorded_s(tmp_path) > 1, "audio")
    room.server.send_signal(fault)
    output, errors = finish(live, status=1)
    assert "the sound server died or froze" in errors.splitlines()[-1]
    assert "aec replay" in output and "dropped out" not in output
    assert assert_replays(tmp_path).notes.complete


def test_a_device_that_vanishes_ends_the_run(room, tmp_path):
    room.pactl("unload-module", room.microphone_module)
    live = start_live(room, tmp_path)
    wait_for(lambda: recorded_s(tmp_path) > 0.5, "audio")
    room.pactl("unload-module", "module-null-sink")  # the server has nothing to fall back on
    assert "unplugged" in finish(live, status=1)[1]
    assert_replays(tmp_path)


def test_devices_are_listed_and_an_unknown_one_is_refused(room, tmp_path):
    listed = json.loads(finish(room.start(*AEC, "devices", "--json", **CAPTURED))[0])
    assert [one["name"] for one in listed if one["default_input"]] == ["default"]
    assert "pulse" in finish(room.start(*AEC, "devices", **CAPTURED))[0]
    _, errors = finish(start_live(room, tmp_path / "take", "--output", "tuba"), status=1)
    assert errors == "aec: no output device matches 'tuba'. Choose one from `aec devices`.\n"
    assert not list(tmp_path.iterdir())


def test_the_manual_shows_the_example_agent_as_it_is():
    assert examples("agents.md", "python")[0] in AGENT.read_text()


@pytest.mark.parametrize("outcome", ["finished", "interrupted"])
def test_the_example_agent_stops_for_a_talker_and_not_for_its_echo(room, tmp_path, outcome):
    reply = demo_speech(16000)[0]
    soundfile.write(
        tmp_path / "reply.wav", reply[:64000] if outcome == "finished" else reply, 16000
    )
    agent = room.start(sys.executable, AGENT, tmp_path / "reply.wav", **CAPTURED)
    if outcome == "interrupted":
        wait_for(lambda: room.pactl("list", "short", "sink-inputs"), "the agent's stream")
        room.talk(np.pad(demo_speech(RATE)[1], (3 * RATE, 0)))
    assert finish(agent)[0] == f"{outcome}\n"
