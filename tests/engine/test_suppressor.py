"""The default chain, with the weights that ship."""

import numpy as np
import pytest
from engine_tools import RATE, frame_db, linear, ratio_db, speech, stream, take
from scipy.signal import butter, sosfilt
from scipy.special import expit

from aec.compiled import kernel
from aec.simulation.loudspeaker import Loudspeaker
from aec.suppressor.bands import BANDS
from aec.suppressor.features import BAND_FEATURES, FEATURES
from aec.suppressor.network import infer, make_network, shipped_weights

HARSH = Loudspeaker(low_hz=300, clip_db=4, distortion=0.5)


def cleaned(heard, rate=RATE, **options):
    return stream(heard.mic, heard.far, rate, **options)[0]


def plain_network(weights, frames):
    def dense(name, x):
        matrix = weights[f"{name}.weights"] * weights[f"{name}.scales"][:, None].astype(float)
        return matrix @ x.clip(-8, 8) + weights[f"{name}.biases"]

    def gru(name, x, state):
        x, h = np.split(dense(f"{name}.input", x), 3), np.split(dense(f"{name}.state", state), 3)
        reset, update = expit(x[0] + h[0]), expit(x[1] + h[1])
        return (1 - update) * np.tanh(x[2] + reset * h[2]) + update * state

    first = second = np.zeros(len(weights["encoder.biases"]))
    for features in frames:
        first = gru("first", dense("encoder", features).clip(0), first)
        second = gru("second", first, second)
        context = dense("decoder", second).reshape(-1, BANDS)
        own = features[: BAND_FEATURES * BANDS].reshape(-1, BANDS)
        units = weights["local.weights"] @ np.vstack([own, context[2:]])
        yield context[:2] + weights["local.outputs"] @ (
            units + weights["local.biases"][:, None]
        ).clip(0)


_infer = kernel(lambda network, features, logits: infer(network, features, logits))


def test_the_compiled_network_equals_a_plain_one():
    frames = 0.5 * np.random.default_rng(0).standard_normal((60, FEATURES), np.float32)
    network, logits = make_network(shipped_weights()), np.zeros((2, BANDS), np.float32)
    for features, expected in zip(frames, plain_network(shipped_weights(), frames), strict=True):
        _infer(network, features, logits)
        assert logits == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("delay_ms", [20, 300, 950])
def test_the_first_words_do_not_leak(delay_ms):
    heard = take(3, delay_ms=delay_ms, loudspeaker=HARSH, noise_dbfs=-85)
    assert ratio_db(heard.mic, cleaned(heard), 0, 1 + delay_ms / 1000) > 35


@pytest.mark.parametrize("canceller", ["mcc-newton", "density", "nlms"])
def test_distortion_is_removed_behind_every_canceller(canceller):
    heard = take(loudspeaker=HARSH, noise_dbfs=-85)
    assert ratio_db(heard.mic, linear(heard, canceller=canceller), 5) < 25
    assert ratio_db(heard.mic, cleaned(heard, canceller=canceller), 5) > 38


def test_a_talker_can_interrupt_an_echo_20_db_louder_from_a_clipping_speaker():
    scene = {"echo_db": 6, "voice_dbfs": -36, "loudspeaker": Loudspeaker(clip_db=9)}
    heard = take(12, talker_from_s=6, **scene)
    out = cleaned(heard)
    assert ratio_db(heard.mic, out, 2, 6) > 35
    assert abs(ratio_db(heard.voice, out, 6)) < 4
    assert ratio_db(heard.voice, out - heard.voice, 6) > 3


def test_a_headset_leaves_the_voice_unharmed():
    heard = take(12, talker_from_s=4, echo_db=None)
    assert ratio_db(heard.voice, cleaned(heard) - heard.mic, 4) > 25


@pytest.mark.parametrize("loudspeaker", [Loudspeaker(), HARSH], ids=["linear", "harsh"])
def test_the_background_stays_level(loudspeaker):
    far = np.pad(speech(RATE)[0][: 10 * RATE], (RATE, 0))
    heard = take(11, far=far, noise_dbfs=-55, loudspeaker=loudspeaker)
    out = cleaned(heard)
    gaps = (frame_db(out, RATE // 10) - frame_db(heard.noise, RATE // 10))[20:]
    assert np.sqrt(np.mean(gaps**2)) < 3
    assert gaps.min() > -8
    assert abs(np.diff(out[2 * RATE :])).max() < 3 * abs(np.diff(heard.noise)).max()


def test_at_48_khz_the_voice_keeps_its_treble_and_the_echo_loses_its_own():
    far, near = (np.repeat(voice[: 10 * RATE], 3) for voice in speech(RATE))
    heard = take(far=far, rate=48000, noise_dbfs=None, loudspeaker=Loudspeaker(distortion=0.2))
    near[: 5 * 48000] = 0
    out, _ = stream(heard.mic + near, far, 48000)
    high = butter(12, 8500, "highpass", fs=48000, output="sos")
    echo, near, out = (sosfilt(high, x) for x in (heard.mic, near, out))
    assert ratio_db(echo, out, 0, 5, rate=48000) > 35
    assert abs(ratio_db(near, out, 5, rate=48000)) < 3


def test_the_voice_agent_preset_trades_voice_for_removal():
    heard = take(talker_from_s=5, loudspeaker=HARSH, noise_dbfs=None)
    usual, strict = cleaned(heard), cleaned(heard, preset="voice-agent")
    residual = (linear(heard) - heard.voice)[5 * RATE :]
    usual_leak, strict_leak = (residual @ out[5 * RATE :] for out in (usual, strict))
    assert strict_leak < 0.95 * usual_leak
    assert 0 < ratio_db(usual, strict, 5) < 3


def test_it_is_as_good_after_ten_minutes():
    heard = take(20, talker_from_s=10, loudspeaker=HARSH, noise_dbfs=-85)
    rounds = stream(np.tile(heard.mic, 31), np.tile(heard.far, 31))[0].reshape(31, -1)
    early, late = rounds[1], rounds[-1]
    assert ratio_db(heard.mic, late, 2, 10) > min(ratio_db(heard.mic, early, 2, 10) - 3, 45)
    assert ratio_db(early - heard.voice, late - heard.voice, 10) > -1
