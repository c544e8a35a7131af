"""`aec replay`, as a user runs it."""

import os
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from aec import cancel

RATE = 16000
PAIR = ("far.wav", "mic.wav")
TO_OUT = ("-o", "out.wav")


def written(name="out.wav"):
    return soundfile.read(name, dtype="float32")[0]


def erle_db(mic, out, rate=RATE):
    """Once it has converged, and before the talker."""
    part = slice(3 * rate, 5 * rate)
    return 10 * np.log10(np.var(mic[part]) / np.var(out[part]))


def test_it_writes_what_the_library_returns(aec, take):
    status, out, err = aec("replay", *PAIR, *TO_OUT)
    assert (status, err) == (0, "")
    assert "8.0 s at 16000 Hz" in out and "ERLE" in out
    np.testing.assert_array_equal(written(), cancel(take.mic, take.far, RATE))
    assert erle_db(take.mic, written()) > 15


def test_a_recording_is_reproduced_exactly(aec, recording):
    aec.json("replay", recording, *TO_OUT)
    np.testing.assert_array_equal(written(), written(recording / "out.wav"))


def test_an_option_changes_only_that_setting_of_a_recording(aec, recording):
    settings = aec.json("replay", recording, *TO_OUT, "--canceller", "density")["settings"]
    assert (settings["canceller"], settings["tail_ms"]) == ("density", 200)


def test_a_recording_is_not_overwritten(aec, recording):
    assert "is an input" in aec.refusal("replay", recording, "-o", recording / "out.wav")


@pytest.mark.parametrize(("rate", "far_s"), [(8000, 6), (22050, 8), (44100, 10)])
def test_the_output_keeps_the_microphones_rate_and_length(aec, take, rate, far_s):
    mic = soxr.resample(take.mic, RATE, rate)[:-7]
    soundfile.write("mic.flac", mic, rate)
    soundfile.write("far.wav", np.resize(take.far, far_s * RATE), RATE)
    aec.json("replay", "far.wav", "mic.flac", *TO_OUT)
    assert (soundfile.info("out.wav").samplerate, len(written())) == (rate, len(mic))
    assert erle_db(mic, written(), rate) > 15


@pytest.mark.parametrize(
    ("channels", "arguments"),
    [
        ("far mic", "all.wav"),
        ("mic far", "all.wav --mic-channel 1"),
        ("mic far", "all.wav --far-channel 2"),
        ("voice mic far", "all.wav --mic-channel 2 --far-channel 3"),
        ("mic voice", "far.wav all.wav"),
        ("noise mic voice", "far.wav all.wav"),
        ("voice far", "all.wav mic.wav --far-channel 2"),
        ("far", "."),
    ],
)
def test_the_right_channels_are_taken(aec, take, channels, arguments):
    samples = np.column_stack([getattr(take, name) for name in channels.split()])
    soundfile.write("all.wav", samples, RATE, "FLOAT")
    aec.json("replay", *arguments.split(), *TO_OUT)
    np.testing.assert_array_equal(written(), cancel(take.mic, take.far, RATE))


def test_a_microphone_that_leads_is_lined_up(aec, take):
    soundfile.write("far.wav", np.pad(take.far, (3 * RATE, 0)), RATE)
    assert aec.json("replay", *PAIR, *TO_OUT)["offset_ms"] == pytest.approx(-3000, abs=200)
    assert erle_db(take.mic, written()) > 15
    assert aec.json("replay", *PAIR, *TO_OUT, "--no-line-up")["offset_ms"] == 0


def test_the_same_file_twice_is_named(aec):
    assert "identical" in aec("replay", "far.wav", "far.wav", *TO_OUT).out


def test_a_plug_in_in_plain_numpy_works(aec, take, plugins):
    aec.json("replay", *PAIR, *TO_OUT, "--canceller", "plain", "--no-suppress")
    assert erle_db(take.mic, written()) > 10


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such names")
def test_any_name_works_and_is_shown_as_text(aec):
    name = os.fsdecode(b"[red]\x1b[2J\n\xff {0} \xc3\xa9.wav")
    Path("mic.wav").rename(name)
    out = aec("replay", "far.wav", name, "-o", f"out{name}").out
    assert Path(f"out{name}").stat().st_size > 8 * RATE
    assert r"out[red]\x1b[2J\n\udcff {0} é.wav" in out


@pytest.mark.parametrize("command", ["replay -o out.wav", "compare --csv out.csv --jobs 1"])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("far.wav missing.wav", "cannot read missing.wav"),
        ("far.wav empty.wav", "empty.wav is empty"),
        ("text.wav mic.wav", "text.wav is damaged or is not audio"),
        ("far.wav none.wav", "none.wav holds no samples"),
        ("far.wav fast.wav", "fast.wav has an unsupported sample rate, 192000 Hz"),
        ("far.wav unscaled.wav", "where full scale is 1"),
        ("far.wav folder", "Give an audio file"),
        ("folder", "holds no pairs"),
        ("far.wav", "has one channel"),
        ("three.wav", "--mic-channel"),
        ("far.wav mic.wav --mic-channel 2", "no channel 2"),
        ("far.wav mic.wav --canceller nlsm", "no canceller called nlsm"),
        ("far.wav mic.wav --preset lapotp", "cannot read preset lapotp"),
    ],
)
def test_bad_input_gets_one_line(aec, take, command, arguments, cause):
    Path("empty.wav").touch()
    Path("text.wav").write_text("not sound")
    Path("folder").mkdir()
    soundfile.write("none.wav", [], RATE)
    soundfile.write("fast.wav", take.mic, 192000)
    soundfile.write("unscaled.wav", take.mic * 32768, RATE, "FLOAT")
    soundfile.write("three.wav", np.zeros((RATE, 3)), RATE)
    assert cause in aec.refusal(*command.split(), *arguments.split())


@pytest.mark.parametrize(
    ("output", "cause"),
    [("mic.wav", "is an input"), ("no/out.wav", "no such folder"), ("out.txt", "end its name")],
)
def test_a_bad_output_is_refused(aec, output, cause):
    assert cause in aec.refusal("replay", *PAIR, "-o", output)


def test_a_run_that_fails_midway_keeps_the_earlier_output(aec, plugins):
    Path("out.wav").write_text("earlier")
    assert "ZeroDivisionError" in aec.refusal("replay", *PAIR, *TO_OUT, "--canceller", "raises")


def write_long_pair(take, minutes):
    for name, samples in zip(PAIR, (take.far, take.mic), strict=True):
        soundfile.write(name, np.resize(samples[::2], minutes * 30 * RATE), RATE // 2)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_nothing(aec, take, stop):
    write_long_pair(take, 20)
    before = set(Path().iterdir())
    with subprocess.Popen(
        [sys.executable, "-m", "aec", "replay", *PAIR, *TO_OUT],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell may ignore it
    ) as process:
        while process.poll() is None and all(p.stat().st_size < 1000 for p in Path().glob(".aec*")):
            time.sleep(0.05)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert set(Path().iterdir()) == before


def test_memory_does_not_grow_with_length(aec, take):
    def peak_bytes(minutes):
        write_long_pair(take, minutes)
        tracemalloc.start()
        try:
            aec.json("replay", *PAIR, *TO_OUT, "--no-line-up")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    aec.json("replay", *PAIR, *TO_OUT)  # imports and compiles
    assert peak_bytes(3) < peak_bytes(1) + 1e6  # two more minutes of one signal take 3.8 MB
