"""`aec compare`, as a user runs it."""

import base64
import csv
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from aec import cancel
from aec.bench import aecmos

RATE = 16000
PAIR = ("far.wav", "mic.wav")
QUICK = ("--no-mos", "--jobs=1")


def copy_pair(far, mic):
    Path(mic).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy("far.wav", far)
    shutil.copy("mic.wav", mic)


@pytest.mark.parametrize("known", [(), ("--near", "voice.wav"), ("--scenario", "far-only")])
def test_muting_does_not_come_out_best(aec, take, plugins, known):
    if "far-only" in known:
        soundfile.write("mic.wav", take.echo + take.noise, RATE)
    ranking = aec.ranking(*PAIR, *known, cancellers=["mute", "gate", "quiet", "none", "mcc-newton"])
    assert list(ranking)[:2] == ["mcc-newton", "none"]
    assert set(list(ranking)[-2:]) == {"mute", "gate"}
    assert (ranking["mute"]["erle_db"], ranking["mute"]["voice_loss_db"]) == (60, 60)
    assert ranking["quiet"]["erle_db"] == pytest.approx(20, abs=0.01)
    assert ranking["quiet"]["voice_loss_db"] == pytest.approx(20, abs=0.5)


def test_true_erle_is_equation_37(aec, take):
    aec.json(
        "simulate", "far.wav", "voice.wav", "-o", "scene", "--near-start-s=0", "--clicks-per-s=9"
    )
    mic, far, echo = (soundfile.read(f"scene/{name}.wav")[0] for name in ("mic", "far", "echo"))
    figures = aec.ranking("scene", cancellers=["mcc-newton"])["mcc-newton"]
    for key, suppress in (("true_erle_db", True), ("true_linear_erle_db", False)):
        residual = cancel(mic, far, RATE, suppress=suppress) - (mic - echo)
        expected = 10 * np.log10(np.sum(echo**2) / np.sum(residual**2))
        assert figures[key] == pytest.approx(expected, abs=0.01)


def test_a_standalone_cancellers_latency_is_reported_and_taken_out(aec, plugins):
    late = aec.ranking(*PAIR, "--near", "voice.wav", cancellers=["late"])["late"]
    assert late["latency_ms"] == pytest.approx(333 / 16, abs=0.01)
    assert (late["true_erle_db"], late["erle_db"], late["voice_loss_db"]) == (0, 0, 0)
    assert late["converge_s"] is None


def test_a_plug_in_in_plain_numpy_runs_in_worker_processes_too(aec, plugins):
    here = aec.ranking(*PAIR, cancellers=["plain", "none"])
    chosen = ("--canceller=plain", "--canceller=none", "--no-mos", "--jobs=2")
    best, _ = aec.json("compare", *PAIR, *chosen)["ranking"]
    assert best["canceller"] == "plain"
    assert best["linear_erle_db"] == here["plain"]["linear_erle_db"] > 3
    assert best["converge_s"] < 5 and best["cpu_percent"] > 0


def test_a_failing_plug_in_is_named_and_the_rest_are_ranked(aec, plugins):
    status, out, err = aec("compare", *PAIR, *QUICK, "--no-suppress")
    assert status == 1
    assert "raises: ZeroDivisionError" in err and "notanumber: its output holds NaN" in err
    assert all(name in out for name in ("mcc-newton", "density", "nlms", "plain"))
    assert "mute mutes the voice" in out
    assert max(map(len, out.splitlines())) <= 80


def test_presets_are_ranked_against_each_other(aec):
    Path("short.toml").write_text("tail_ms = 40\nsuppress = false")
    result = aec.json("compare", *PAIR, *QUICK, "--preset=short.toml", "--preset=linear-only")
    names = [row["canceller"] for row in result["ranking"]]
    assert sorted(names) == ["mcc-newton linear-only", "mcc-newton short"]
    assert len({row["erle_db"] for row in result["ranking"]}) == 2


def test_a_recording_scores_as_its_pair_does(aec, recording):
    pair, recorded = (aec.ranking(*source, cancellers=["nlms"]) for source in (PAIR, [recording]))
    assert recorded["nlms"]["erle_db"] == pair["nlms"]["erle_db"] > 3


def test_a_folder_is_searched_and_a_bad_file_stops_nothing(aec):
    copy_pair("set/x_farend_singletalk_lpb.wav", "set/x_farend_singletalk_mic.wav")
    copy_pair("set/y_doubletalk_with_movement_lpb.wav", "set/y_doubletalk_with_movement_mic.wav")
    copy_pair("set/near-only/01 Far.WAV", "set/near-only/01 Mic.WAV")
    copy_pair("set/twin/far.wav", "set/twin/mic.wav")
    copy_pair("set/twin_far.wav", "set/twin_mic.wav")
    copy_pair("set/bad_far.wav", "set/bad_mic.wav")
    for name in ("bad_mic.wav", "lone_mic.wav", "._twin_mic.wav", "no_echo.wav", "notes_mic.txt"):
        Path("set", name).write_text("not sound")
    status, out, err = aec("compare", "set", "--canceller=none", "--no-mos", "--json")
    result = json.loads(out)
    assert sorted((clip["clip"], clip["scenario"]) for clip in result["clips"]) == [
        ("near-only/01", "near-only"),
        ("twin", None),
        ("twin", None),
        ("x_farend_singletalk", "far-only"),
        ("y_doubletalk_with_movement", "double-talk"),
    ]
    assert [failure["clip"] for failure in result["failures"]] == ["lone", "bad"]
    assert (status, err.count("\n")) == (1, 2)


def test_the_same_file_twice_is_named(aec):
    assert "identical" in aec("compare", "far.wav", "far.wav", "--canceller=nlms", *QUICK).err


def test_the_csv_has_a_row_for_each_clip_and_canceller_and_no_formula(aec):
    copy_pair("set/=1+1_far.wav", "set/=1+1_mic.wav")
    copy_pair("set/a,b_far.wav", "set/a,b_mic.wav")
    ranking = aec.ranking("set", "--csv", "out.csv", cancellers=["nlms", "none"])
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["clip"] for row in rows] == ["'=1+1", "'=1+1", "a,b", "a,b"]
    assert all(float(row["erle_db"]) == ranking[row["canceller"]]["erle_db"] for row in rows)


def test_the_report_stands_alone_and_its_players_hold_the_sound(aec):
    copy_pair("set/a&amp;_far.wav", "set/a&amp;_mic.wav")
    aec.ranking("set", "--html", "report.html", cancellers=["mcc-newton", "none"])
    page = Path("report.html").read_text(encoding="utf-8")
    assert "a&amp;amp;" in page and "<script" not in page and "href" not in page
    assert page.count("<svg") == 3
    sources = [source.split(";base64,") for source in re.findall(r'src="([^"]*)"', page)]
    assert [kind for kind, _ in sources] == ["data:audio/mpeg", "data:image/png"] * 4
    _, mic, cleaned, untouched = (
        soundfile.read(io.BytesIO(base64.b64decode(data)))[0] for _, data in sources[::2]
    )
    assert len(mic) == 8 * RATE
    assert np.array_equal(mic, untouched)
    assert cleaned[3 * RATE : 5 * RATE].std() < mic[3 * RATE : 5 * RATE].std() / 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--csv mic.wav", "is an input"),
        ("--csv out --html out", "its own file"),
        ("--html no/out.html", "no such folder"),
        ("--near short.wav", "not as long as the microphone"),
    ],
)
def test_bad_options_get_one_line(aec, arguments, cause):
    soundfile.write("short.wav", np.zeros(RATE), RATE)
    assert cause in aec.refusal("compare", *PAIR, *QUICK, *arguments.split())


def test_a_clip_too_short_to_judge_says_so(aec, take):
    soundfile.write("mic.wav", take.mic[: RATE // 4], RATE)
    out = aec("compare", *PAIR, "--canceller=nlms", "--html=report.html").out
    assert "No ERLE" in out and "No voice loss" in out


@pytest.mark.skipif(not aecmos.is_installed(), reason="needs the scores extra")
def test_aecmos_is_the_models_own_score(aec, take):
    from speechmos import aecmos as model

    expected = model.run({"lpb": take.far, "mic": take.mic, "enh": take.mic}, RATE, "dt")
    (row,) = aec.json("compare", *PAIR, "--canceller=none", "--scenario=double-talk")["ranking"]
    assert row["echo_mos"] == pytest.approx(expected["echo_mos"], abs=0.002)
    assert row["voice_mos"] == pytest.approx(expected["deg_mos"], abs=0.002)
