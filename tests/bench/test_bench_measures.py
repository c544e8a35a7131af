"""The referee, the measures and the ranking, on inputs whose answers are known."""

import numpy as np
import pytest

from aec.bench import measures, referee
from aec.bench.levels import band_power, frame_power
from aec.bench.ranking import standings
from aec.bench.results import ClipResult, Figures
from aec.simulation.demo import demo_speech
from aec.simulation.loudspeaker import Loudspeaker
from aec.simulation.scene import Scene, render

RATE = 16000


def far_only(take):
    bands = (band_power(x, RATE) for x in (take.far, take.mic))
    return referee.far_only_frames(*bands, has_talker=True)


@pytest.mark.parametrize(
    "scene",
    [
        {},
        {"delay_ms": 950, "drift_ppm": 300},
        {"delay_ms": -3000},
        {"echo_db": 6, "loudspeaker": Loudspeaker(distortion=0.5, low_hz=300)},
        {"reverb_s": 0.8, "noise_dbfs": -50},
    ],
)
def test_the_referee_finds_echo_without_the_talker(scene):
    far, near = demo_speech(RATE)
    talker = np.pad(near[: 6 * RATE], (7 * RATE, 0))
    take = render(Scene(voice_dbfs=-26, **scene), far, talker)
    flags, voice, echo = far_only(take), frame_power(take.voice, RATE), frame_power(take.echo, RATE)
    assert echo[flags].sum() > 0.4 * echo.sum()
    assert voice[flags].sum() < 1e-3 * echo[flags].sum()


def test_a_headset_has_no_far_only_frames():
    assert not far_only(render(Scene(echo_db=None), *demo_speech(RATE))).any()


def test_convergence_counts_from_the_first_echo():
    mic, frames = np.ones(500), np.arange(500)
    out = np.where(frames < 200, 1, 1e-3)
    assert measures.converge_s(mic, out, frames >= 100) == pytest.approx(2.5, abs=0.05)
    assert measures.converge_s(mic, mic, frames >= 100) == np.inf
    assert measures.converge_s(mic, out, frames < 10) is None


def order(*clips):
    """Each clip maps a canceller to its (ERLE, voice loss)."""
    results = [ClipResult("", None, RATE, 1, 1, "near", (0, 1)) for _ in clips]
    for result, clip in zip(results, clips, strict=True):
        result.figures = {k: Figures(erle_db=a, voice_loss_db=b) for k, (a, b) in clip.items()}
    return [standing.canceller for standing in standings(list(clips[0]), results)]


def test_a_little_voice_is_traded_for_echo_and_a_lot_is_not():
    clip = {"choppy": (35, 14), "linear": (15, 0), "gentle": (30, 2), "gate": (60, 21)}
    assert order(clip) == ["gentle", "linear", "choppy", "gate"]


def test_failing_on_the_hard_clips_gains_nothing():
    assert order({"fragile": (40, 0), "sound": (40, 0)}, {"sound": (5, 0)}) == ["sound", "fragile"]
