"""`Duplex` in a room whose clock the test turns by hand."""

import gc
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from live_tools import assert_replays, erle_db, examples, track
from virtual_room import wait_for

import aec
from aec.audio.recording import RecordingWriter
from aec.live import recorder
from aec.live.simulated_room import SimulatedRoom
from aec.simulation.demo import demo_speech

RATE, BLOCK = 16000, 160
SPEECH = demo_speech(RATE)[0]


class HandRoom:
    """The microphone hears half of what was played three blocks before."""

    def __init__(self):
        self.names, self.output_channels = {}, 2
        self.played = [np.zeros((BLOCK, 2), np.float32)] * 3
        self.gain = 0.5

    def start(self, exchange):
        self._exchange = exchange

    def check(self):
        return None

    def close(self):
        pass

    def turn(self, blocks):
        for _ in range(blocks):
            speaker = np.full((BLOCK, 2), np.nan, np.float32)
            self._exchange(self.gain * self.played[-3].mean(axis=1, keepdims=True), speaker)
            self.played.append(speaker)
        return np.concatenate(self.played[-blocks:])


def advance(audio, seconds):
    """Turn the room a second at a time, letting the worker keep up."""
    for _ in range(seconds):
        target = audio.frames + RATE
        audio.room.turn(100)
        wait_for(lambda: audio.frames >= target, "the worker")  # noqa: B023


def test_yields_the_microphone_without_the_echo(tmp_path):
    with aec.Duplex(RATE, room=HandRoom(), duration_s=6, record=tmp_path) as audio:
        audio.play(SPEECH)
        advance(audio, 6)
        blocks = list(audio)
    assert {(block.shape, block.dtype.name) for block in blocks} == {((BLOCK,), "float32")}
    mic, out = track(tmp_path, "mic"), track(tmp_path, "out")
    np.testing.assert_array_equal(track(tmp_path, "far"), SPEECH[: 6 * RATE])
    np.testing.assert_array_equal(np.concatenate(blocks)[BLOCK:], out[:-BLOCK])
    assert erle_db(mic[3 * RATE :], out[3 * RATE :]) > 25
    assert audio.stats.converged and audio.stats.problems == ()
    assert assert_replays(tmp_path).notes.complete


def test_clearing_silences_the_very_next_block():
    with aec.Duplex(RATE, room=HandRoom()) as audio:
        audio.play(np.full(60 * RATE, 8192, np.int16))
        assert (audio.room.turn(2) == 0.25).all()
        assert audio.queued == 60 * RATE - 2 * BLOCK
        audio.clear_playback()
        assert audio.queued == 0
        assert not audio.room.turn(1).any()
        audio.play(np.array([np.nan, np.inf, -7, 0.5]))
        assert audio.room.turn(1)[:5, 1].tolist() == [0, 1, -1, 0.5, 0]


def test_refuses_what_it_cannot_play_and_queues_nothing():
    audio = aec.Duplex(8000, room=HandRoom())
    for far, message in ((np.zeros((9, 2)), "shape"), (np.zeros(601 * 8000), "10 minutes")):
        with pytest.raises(aec.AecError, match=message):
            audio.play(far)
    assert audio.queued == 0
    with pytest.raises(aec.AecError, match="not open"):
        next(iter(audio))
    with pytest.raises(aec.AecError, match="switchable"):
        audio.switch(canceller="nlms")


@pytest.mark.parametrize("far_channels", [1, 2])
def test_switches_are_noted_and_replay_exactly(tmp_path, far_channels):
    changes = [{"canceller": "nlms"}, {"suppress": False}, {"bypass": True}, {"bypass": False}]
    options = {"record": tmp_path, "switchable": ["nlms"], "far_channels": far_channels}
    with aec.Duplex(RATE, room=HandRoom(), **options) as audio:
        audio.play(np.c_[SPEECH, SPEECH[::-1]][:, :far_channels])
        for change in changes:
            advance(audio, 1)
            audio.switch(**change)
    notes = assert_replays(tmp_path).notes
    assert [switch.frame for switch in notes.switches] == [RATE, 2 * RATE, 3 * RATE, 4 * RATE]
    assert notes.settings.canceller == "mcc-newton"
    bypassed = slice(3 * RATE + RATE // 4, 4 * RATE - BLOCK)
    mic, out = track(tmp_path, "mic"), track(tmp_path, "out")
    np.testing.assert_allclose(out[bypassed], mic[bypassed], atol=1e-6)


@pytest.mark.parametrize(("stall_s", "dropouts"), [(2, []), (7, ["overrun"])])
def test_a_stalled_worker_never_shifts_far_against_microphone(tmp_path, stall_s, dropouts):
    running = threading.Event()
    running.set()
    options = {"record": tmp_path, "on_audio": lambda _: running.wait()}
    with aec.Duplex(RATE, room=HandRoom(), **options) as audio:
        audio.play(SPEECH)
        advance(audio, 3)
        running.clear()
        audio.room.turn(100 * stall_s)
        running.set()
        wait_for(lambda: audio.frames >= (3 + min(stall_s, 5)) * RATE, "the backlog")
        advance(audio, 2)
    far, mic, out = (track(tmp_path, name)[-RATE:] for name in ("far", "mic", "out"))
    np.testing.assert_array_equal(mic[3 * BLOCK :], 0.5 * far[: -3 * BLOCK])
    assert erle_db(mic, out) > 20
    assert [one.cause for one in assert_replays(tmp_path).notes.dropouts] == dropouts
    assert audio.dropouts == len(dropouts)
    assert ("dropouts" in {problem.code for problem in audio.stats.problems}) == bool(dropouts)


def test_a_worker_that_never_returns_is_given_up():
    released = threading.Event()
    with aec.Duplex(RATE, room=HandRoom(), on_audio=lambda _: released.wait()) as audio:
        audio.room.turn(1100)
        with pytest.raises(aec.AecError, match="stuck"):
            list(audio)
        released.set()


def test_an_exception_in_on_audio_reaches_the_caller():
    with aec.Duplex(RATE, room=HandRoom(), on_audio=lambda _: 1 / 0) as audio:
        audio.room.turn(1)
        with pytest.raises(aec.AecError, match="ZeroDivisionError"):
            audio.wait(60)


def test_threads_that_play_and_clear_never_garble_what_is_played():
    ramp = np.arange(1, 4001, dtype=np.float32) / 4096

    def speak():
        for turn in range(300):
            audio.play(ramp)
            if turn % 7 == 0:
                audio.clear_playback()

    with aec.Duplex(RATE, room=HandRoom()) as audio, ThreadPoolExecutor() as pool:
        audio.play(ramp)
        audio.room.turn(1)
        speakers = [pool.submit(speak) for _ in range(2)]
        advance(audio, 3)
        for speaker in speakers:
            speaker.result()
    played = np.concatenate(audio.room.played)[:, 0] * 4096
    before_a_break = np.flatnonzero(np.diff(played) != 1)
    assert played.any() and set(played[before_a_break + 1]) <= {0, 1}


def test_the_manual_s_second_example_runs(capsys, monkeypatch):
    room = SimulatedRoom(np.zeros(BLOCK, np.float32), RATE)
    monkeypatch.setattr("aec.live.duplex.device_room", lambda *_: room)
    exec(examples("agents.md", "python")[1], {})
    assert capsys.readouterr().out == "16000 samples\n"


def test_audio_goes_on_while_the_disk_hangs(tmp_path, monkeypatch):
    disk, append = threading.Event(), RecordingWriter.append
    monkeypatch.setattr(RecordingWriter, "append", lambda *given: disk.wait() and append(*given))
    monkeypatch.setattr(recorder, "RING_S", 1)
    with aec.Duplex(RATE, room=HandRoom(), record=tmp_path) as audio:
        audio.play(SPEECH)
        advance(audio, 3)
        assert "recording-failed" in {problem.code for problem in audio.stats.problems}
        disk.set()
    assert not assert_replays(tmp_path).notes.complete


def test_exact_zeros_are_named():
    with aec.Duplex(RATE, room=HandRoom()) as audio:
        audio.room.gain = 0
        audio.play(SPEECH)
        advance(audio, 4)
    assert [problem.cause for problem in audio.stats.problems] == [
        "The microphone gives exact zeros."
    ]


def test_closing_from_another_thread_ends_the_iteration_and_keeps_no_empty_recording(tmp_path):
    with aec.Duplex(RATE, room=HandRoom(), record=tmp_path / "take") as audio:
        threading.Timer(0.1, audio.close).start()
        assert list(audio) == []
    wait_for(lambda: audio.recording is None, "the recorder")
    assert not (tmp_path / "take").exists()


def test_memory_is_flat_when_nobody_reads(monkeypatch):
    monkeypatch.setattr("aec.live.duplex.BACKLOG_BLOCKS", 50)
    held = []
    with aec.Duplex(RATE, room=HandRoom()) as audio:
        tracemalloc.start()
        for seconds in (3, 12):
            audio.play(SPEECH[: seconds * RATE])
            advance(audio, seconds)
            del audio.room.played[:-3]
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert held[1] - held[0] < 50_000  # 12 s of output alone are 768 kB
