import numpy as np
import pytest
from scipy.signal import correlate, fftconvolve, welch

from aec.simulation import signals
from aec.simulation.demo import ROOM_CHANGE_AT_S, demo_speech, demo_take
from aec.simulation.loudspeaker import Loudspeaker
from aec.simulation.microphone import Microphone
from aec.simulation.room import room_response
from aec.simulation.scene import Scene, render
from aec.simulation.signals import active_dbfs

RATE = 16000
WIRE = [np.ones(1)]
HISS = 0.05 * np.random.default_rng(0).standard_normal(6 * RATE, np.float32)
FAR, NEAR = (speech[: 6 * RATE] for speech in demo_speech(RATE))


def during(signal, start_s, end_s):
    return signal[round(start_s * RATE) : round(end_s * RATE)]


def level(signal):
    return 10 * np.log10(np.mean(signal**2) + 1e-30)


def lag(take, start_s):
    echo, far = (during(signal, start_s, start_s + 0.5) for signal in (take.echo, take.far))
    return np.argmax(correlate(echo, far)) - len(far) + 1


def unexplained_db(echo, plain):
    """What is left of `echo` when the best multiple of `plain` is taken away."""
    return level(echo - plain * (echo @ plain) / (plain @ plain)) - level(echo)


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
@pytest.mark.parametrize("frames", [1, 100, 30001])
@pytest.mark.parametrize("loudness", [0, 1])
def test_every_fault_at_once_gives_parts_that_add_up(rate, frames, loudness):
    scene = Scene(
        rate=rate, clicks_per_s=20, room_changes_s=(0.2,), movement=0.3, wander_ms=1,
        drift_ppm=-100, delay_jumps=((0.3, -20), (99, 5)), volume_changes=((0.1, 2),),
        loudspeaker=Loudspeaker(
            compression_ratio=3, compression_bands=3, clip_db=5, distortion=1, rattle_db=-20
        ),
        microphone=Microphone(
            echo_suppression_db=10, half_duplex_db=10, noise_suppression_db=10,
            gain_control_db=10, gate_db=-20, clip_level=0.05,
        ),
    )  # fmt: skip
    take = render(scene, loudness * HISS[:frames], loudness * NEAR)
    for signal in vars(take).values():
        assert signal.dtype == np.float32 and signal.shape == (frames,)
        assert np.isfinite(signal).all()
    assert np.array_equal(take.mic, take.echo + take.voice + take.noise)
    assert np.abs(take.mic).max() <= 0.05001


def test_the_seed_alone_decides_the_room():
    first = render(Scene(), FAR)
    assert np.array_equal(first.echo, render(Scene(clicks_per_s=3), FAR, NEAR).echo)
    assert unexplained_db(render(Scene(seed=1), FAR).echo, first.echo) > -10


def test_levels_are_as_asked():
    take = render(Scene(echo_db=12, voice_dbfs=-33, noise_dbfs=-50), FAR, NEAR)
    assert active_dbfs(take.echo, RATE) - active_dbfs(FAR, RATE) == pytest.approx(12, abs=0.3)
    assert active_dbfs(take.voice, RATE) == pytest.approx(-33, abs=0.1)
    assert level(take.noise) == pytest.approx(-50, abs=0.1)
    assert not render(Scene(echo_db=None, noise_dbfs=None), FAR).mic.any()


def test_each_channel_goes_through_its_own_response():
    rooms = [room_response(np.random.default_rng(seed), RATE) for seed in (1, 2)]
    take = render(Scene(delay_ms=0), np.stack([FAR, NEAR], axis=1), responses=rooms)
    expected = fftconvolve(FAR, rooms[0]) + fftconvolve(NEAR, rooms[1])
    assert take.far.shape == (len(FAR), 2)
    assert unexplained_db(take.echo, expected[: len(FAR)]) < -90


@pytest.mark.parametrize("reverb_s", [0.2, 0.8])
def test_a_room_decays_as_asked(reverb_s):
    response = room_response(np.random.default_rng(0), RATE, reverb_s=reverb_s, direct_db=3)
    early, late = (
        level(during(response, at * reverb_s, (at + 0.2) * reverb_s)) for at in (0.2, 0.7)
    )
    assert early - late == pytest.approx(30, abs=3)
    assert 20 * np.log10(response[0] / np.linalg.norm(response[1:])) == pytest.approx(3, abs=0.1)


def test_delay_jumps_and_drift():
    take = render(Scene(delay_ms=50, delay_jumps=((2, 120), (4, -10))), HISS)
    assert [lag(take, at) for at in (1, 3, 5)] == [800, 1920, -160]
    take = render(Scene(delay_ms=0, drift_ppm=200), HISS)
    assert lag(take, 5) == pytest.approx(200e-6 * 5.25 * RATE, abs=1)


def test_a_wandering_delay_stays_near_its_mean():
    take = render(Scene(delay_ms=50, wander_ms=0.5), HISS, responses=WIRE)
    lags = [lag(take, at) for at in range(6)]
    assert 2 < np.ptp(lags) < 50 and np.mean(lags) == pytest.approx(800, abs=20)


def test_a_room_change_and_muting_act_at_their_times():
    plain = render(Scene(), HISS).echo
    echo = render(Scene(room_changes_s=(4,), volume_changes=((1, 0), (2, 1))), HISS).echo
    assert not during(echo, 1.02, 2).any()
    assert np.array_equal(during(echo, 2.02, 4), during(plain, 2.02, 4))
    assert unexplained_db(during(echo, 5, 6), during(plain, 5, 6)) > -6


@pytest.mark.parametrize(
    "settings",
    [
        {"movement": 0.2},
        {"loudspeaker": Loudspeaker(compression_ratio=4)},
        {"loudspeaker": Loudspeaker(compression_ratio=4, compression_bands=3)},
        {"loudspeaker": Loudspeaker(clip_db=3)},
        {"loudspeaker": Loudspeaker(distortion=0.5)},
        {"loudspeaker": Loudspeaker(rattle_db=-15)},
        {"microphone": Microphone(echo_suppression_db=20)},
        {"microphone": Microphone(gain_control_db=20, gain_recovery_db_per_s=30)},
    ],
)
def test_faults_spoil_the_echo_but_leave_it_recognisable(settings):
    echo = render(Scene(**settings), FAR).echo
    assert -25 < unexplained_db(echo, render(Scene(), FAR).echo) < -2


def test_a_small_loudspeaker_loses_bass_and_treble():
    scene = Scene(loudspeaker=Loudspeaker(low_hz=500, high_hz=4000))
    _, power = welch(render(scene, HISS, responses=WIRE).echo, RATE, nperseg=320)
    assert power[[3, 130]].max() < power[30] / 100


def test_the_microphone_gates_mutes_and_denoises():
    voice = np.concatenate([HISS[:RATE], np.zeros(5 * RATE)])

    def heard(**settings):
        scene = Scene(echo_db=None, noise_dbfs=-60, microphone=Microphone(**settings))
        return render(scene, FAR, voice).mic

    gated, denoised = heard(gate_db=-20, gate_depth_db=40), heard(noise_suppression_db=20)
    assert level(during(gated, 2, 6)) == pytest.approx(-100, abs=1)
    assert level(during(denoised, 2, 6)) < -66
    for mic in (gated, denoised):
        assert level(during(mic, 0, 1)) == pytest.approx(level(HISS), abs=0.5)
    assert not during(heard(mutes=((0.5, 3),)), 0.5, 3).any()


def test_a_half_duplex_switch_opens_for_a_louder_voice():
    scene = Scene(echo_db=-20, microphone=Microphone(half_duplex_db=30))
    take = render(scene, HISS, np.pad(HISS, (3 * RATE, 0)))
    assert level(during(take.echo, 4, 5)) - level(during(take.echo, 1, 2)) == pytest.approx(
        30, abs=1
    )


def test_clicks_are_rare_and_loud():
    noise = render(Scene(clicks_per_s=4), FAR).noise
    assert np.abs(noise).max() > 0.05 and np.median(np.abs(noise)) < 0.001


def test_spectra_give_the_signal_back():
    spectra = signals.to_spectra(HISS[:1234], 22050)
    assert np.allclose(signals.from_spectra(spectra, 1234), HISS[:1234], atol=1e-6)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_the_demo_has_double_talk_and_then_time_to_relearn(rate):
    take = demo_take(rate)
    talking_s = np.flatnonzero(take.voice) / rate
    assert len(take.mic) == 20 * rate and np.abs(take.mic).max() < 1
    assert 5 < talking_s[0] < talking_s[-1] - 2 < ROOM_CHANGE_AT_S - 3
