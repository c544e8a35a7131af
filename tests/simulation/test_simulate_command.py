import json

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from aec.bench.clips import find_clips
from aec.cli import build_app
from aec.errors import AecError
from aec.simulation.demo import demo_speech


def aec(*arguments):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(autouse=True)
def speech(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    far, near = demo_speech(22050)
    soundfile.write("far.wav", np.stack([far, far / 2], axis=1)[: 8 * 22050], 22050)
    soundfile.write("talker.flac", near[::2], 11025)
    soundfile.write("room.wav", np.eye(1, 50, 20)[0] / 2, 22050)


def test_it_writes_a_pair_and_its_ground_truth():
    aec("simulate", "far.wav", "talker.flac", "-o", "new/scene", "--near-start-s", 3)
    far, mic, near, echo = (
        soundfile.read(f"new/scene/{name}.wav")[0] for name in ("far", "mic", "near", "echo")
    )
    assert np.array_equal(far, soundfile.read("far.wav")[0])
    assert not near[: 3 * 22050].any() and near.std() > 0.01
    assert 20 * np.log10((mic - near - echo).std()) == pytest.approx(-75, abs=0.5)


def test_a_scene_file_reproduces_a_run():
    options = "--drift-ppm 90 --distortion 0.4 --clicks-per-s 2 --room-change-s 5 --seed 3"
    result = json.loads(aec("simulate", "-o", "first", "--json", *options.split()))
    assert result["scene"]["loudspeaker"]["distortion"] == 0.4
    aec("simulate", "-o", "second", "--scene", "first/scene.json")
    assert np.array_equal(soundfile.read("first/mic.wav")[0], soundfile.read("second/mic.wav")[0])


def test_a_given_response_is_the_echo_path():
    aec("simulate", "far.wav", "-o", "scene", "--room", "room.wav", "--delay-ms", 0)
    echo, far = soundfile.read("scene/echo.wav")[0], soundfile.read("far.wav")[0]
    assert np.corrcoef(echo[20:], far[:-20, 0])[0, 1] > 0.9999


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.wav", "cannot read"),
        ("--delay-ms nan", "delay_ms"),
        ("--reverb-s 1e9", "reverb_s"),
        ("--distortion -1", "distortion"),
        ("--rate 100", "rate"),
        ("--seed -1", "seed"),
        ("--near-start-s 99", "would not be heard"),
        ("far.wav --near-start-s 1", "needs a talker"),
        ("--room talker.flac", "impulse response"),
        ("--room room.wav --room-change-s 4", "no path to change to"),
        ("--scene misspelt.json", "dealy_ms"),
        ("--scene room.wav", "scene.json"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, arguments, cause):
    (tmp_path / "misspelt.json").write_text('{"dealy_ms": 3}')
    with pytest.raises(AecError, match=cause):
        aec("simulate", "-o", "scene", *arguments.split())
    assert not (tmp_path / "scene").exists()


def test_too_long_an_input_is_refused():
    soundfile.write("long.wav", np.zeros(301 * 8000, np.int16), 8000)
    with pytest.raises(AecError, match="300 s"):
        aec("simulate", "long.wav", "-o", "scene", "--rate", 96000)


def test_it_never_writes_over_anything(tmp_path):
    before = (tmp_path / "far.wav").read_bytes()
    with pytest.raises(AecError, match="in use"):
        aec("simulate", "far.wav", "-o", ".")
    assert (tmp_path / "far.wav").read_bytes() == before


def test_compare_finds_the_pair_and_its_voice(tmp_path):
    aec("simulate", "far.wav", "talker.flac", "-o", "scene")
    (clip,), failures = find_clips(tmp_path / "scene")
    assert not failures
    assert [path.name for path in clip.paths] == ["far.wav", "mic.wav", "near.wav", "echo.wav"]
