"""The cancellers, with the suppressor off."""

import numpy as np
import pytest
from engine_tools import RATE, erle, frame_db, linear, ratio_db, speech, stream, take
from scipy.signal import butter, sosfilt

from aec.simulation.microphone import Microphone
from aec.simulation.signals import amplitude

CANCELLERS = ["mcc-newton", "density", "nlms"]
TIME = np.arange(6 * RATE, dtype=np.float32) / RATE
NOISE = np.random.default_rng(0).standard_normal((2, 10 * RATE), np.float32)


@pytest.mark.parametrize(
    ("canceller", "early", "settled"),
    [("mcc-newton", 16, 33), ("density", 10, 26), ("nlms", 10, 22)],
)
def test_it_learns(canceller, early, settled):
    heard = take()
    out = linear(heard, canceller=canceller)
    assert erle(heard, out, 1, 2) > early
    assert erle(heard, out, 7) > settled


@pytest.mark.parametrize(("canceller", "least"), [("mcc-newton", 25), ("density", 16)])
@pytest.mark.parametrize("scene", [{"talker_from_s": 4, "voice_dbfs": -28}, {"clicks_per_s": 20}])
def test_it_holds_through_double_talk_and_clicks(canceller, least, scene):
    heard = take(12, **scene)
    assert erle(heard, linear(heard, canceller=canceller), 5) > least


def test_it_recovers_from_a_move():
    heard = take(room_changes_s=(6,))
    assert erle(heard, linear(heard), 7.2, 9.2) > 14


@pytest.mark.parametrize("canceller", CANCELLERS)
@pytest.mark.parametrize(("mic_db", "far_db"), [(-24, 0), (6, -20), (-30, -30)])
def test_the_level_does_not_matter(canceller, mic_db, far_db):
    heard = take(8)
    mic, far = heard.mic * amplitude(mic_db), heard.far * amplitude(far_db)
    out, _ = stream(mic, far, canceller=canceller, suppress=False)
    usual = ratio_db(heard.mic, linear(heard, canceller=canceller), 5)
    assert ratio_db(mic, out, 5) == pytest.approx(usual, abs=2)


@pytest.mark.parametrize(
    "changes", [((5, 0), (12, 1)), ((0, 0), (11, 1)), ((12, 0.25),), ((12, 3),)], ids=str
)
def test_it_is_back_at_once_after_the_volume_changes(changes):
    heard = take(15, volume_changes=changes)
    assert erle(heard, linear(heard), 12.7, 14.5) > 17


def test_it_cancels_above_8_khz():
    far = np.repeat(speech(RATE)[0][: 8 * RATE], 3)  # the steps reach up to 24 kHz
    heard = take(8, far=far, rate=48000, noise_dbfs=None)
    high = butter(12, 8500, "highpass", fs=48000, output="sos")
    out = linear(heard, 48000)
    assert ratio_db(sosfilt(high, heard.mic), sosfilt(high, out), 6, rate=48000) > 24


def test_stereo_music_is_cancelled_on_both_paths():
    notes = np.repeat(np.random.default_rng(1).uniform(0.05, 0.4, (50, 2)), RATE // 5, axis=0)
    far = (0.1 * np.sin(np.cumsum(notes, axis=0)) + 0.02 * NOISE.T).astype(np.float32)
    heard = take(far=far)
    assert erle(heard, linear(heard), 7) > 25


@pytest.mark.parametrize("shares", [(1, 1), (1, 0), (0, 1), (1, -1)], ids=str)
def test_redundant_channels_do_as_well_as_mono(shares):
    heard = take(8, delay_ms=500)
    out, _ = stream(heard.mic, heard.far[:, None] * np.float32(shares), suppress=False)
    assert erle(heard, out, 5) > erle(heard, linear(heard), 5) - 1.5


AWKWARD_FAR_ENDS = {
    "nearly silent": 1e-4 * NOISE[0, : len(TIME)],
    "tone": 0.3 * np.sin(2 * np.pi * 440 * TIME),
    "sweep": 0.3 * np.sin(2 * np.pi * 600 * TIME**2),
    "DC": 0.5 + 0 * TIME,
    "square": np.sign(np.sin(2 * np.pi * 100 * TIME)),
}


@pytest.mark.parametrize("canceller", CANCELLERS)
@pytest.mark.parametrize("far", AWKWARD_FAR_ENDS)
@pytest.mark.parametrize("suppress", [False, True])
def test_no_stretch_comes_out_louder(canceller, far, suppress):
    microphone = Microphone(clip_level=0.2, gate_db=-10)
    heard = take(6, far=AWKWARD_FAR_ENDS[far], talker_from_s=2, microphone=microphone)
    out, _ = stream(heard.mic, heard.far, canceller=canceller, suppress=suppress)
    assert (frame_db(out, RATE // 5) - frame_db(heard.mic, RATE // 5)).max() < 1


def test_a_tone_is_cancelled_though_it_has_no_delay_to_find():
    heard = take(6, far=AWKWARD_FAR_ENDS["tone"])
    assert erle(heard, linear(heard), 3) > 25


@pytest.mark.parametrize("canceller", CANCELLERS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_impossible_samples_poison_nothing(canceller, value):
    heard = take(8)
    mic, far = heard.mic.copy(), heard.far.copy()
    mic[2 * RATE : 2 * RATE + 200] = far[3 * RATE : 3 * RATE + 200] = value
    out, _ = stream(mic, far, canceller=canceller)
    assert np.isfinite(out).all()
    assert ratio_db(heard.mic, out, 5) > 35


def test_unrelated_signals_are_left_alone():
    far, talker = (voice[: 10 * RATE] for voice in speech(RATE))
    out, canceller = stream(talker, far, suppress=False)
    assert np.array_equal(out[abs(talker) > 1e-9], talker[abs(talker) > 1e-9])
    assert not canceller.stats.converged


def test_density_does_not_wander_off_in_half_an_hour():
    heard = take(20, talker_from_s=12)
    _, canceller = stream(heard.mic, heard.far, canceller="density", suppress=False)
    rounds = [canceller.process(heard.mic, heard.far) for _ in range(90)]
    assert ratio_db(rounds[1], rounds[-1], 4, 11) > -3
