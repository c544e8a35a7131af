import numpy as np
import pytest
import soundfile

from aec.errors import AecError
from aec.simulation.demo import demo_speech
from aec.simulation.room import room_response
from aec.simulation.signals import active_dbfs
from training.corpus import load_corpus
from training.scenes import draw_take


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0)
    far, near = demo_speech(16000)
    files = {
        "speech/long": (far, 16000),
        "speech/short": (near[:24000], 16000),
        "speech48/full": (demo_speech(48000)[1], 48000),
        "voices/agent": (near, 22050),
        "noise/steady": (0.1 * rng.standard_normal(16000), 16000),
        "noise/transient": (far, 48000),
        "music/tone": (0.5 * np.sin(np.arange(48000) / 10), 48000),
        "rooms/room": (room_response(rng, 48000), 48000),
    }
    for name, (samples, rate) in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        soundfile.write(folder / f"{name}.wav", samples, rate)
    return folder


def test_scenes_are_sound_and_varied(data):
    corpus = load_corpus(data, data / "voices")
    kinds, voice_over_echo_db = set(), []
    for seed in range(120):
        rate, take = draw_take(corpus, np.random.default_rng(seed), seconds=5)
        for signal in vars(take).values():
            assert signal.dtype == np.float32 and signal.shape == (5 * rate,)
            assert np.isfinite(signal).all()
        assert max(np.abs(take.far).max(), np.abs(take.mic).max()) < 1.001
        kinds |= {rate, (take.echo.any(), take.voice.any())}
        if take.echo.any() and take.voice.any():
            voice_over_echo_db.append(active_dbfs(take.voice, rate) - active_dbfs(take.echo, rate))
    assert kinds >= {8000, 16000, 48000, (True, True), (True, False), (False, True)}
    assert min(voice_over_echo_db) < -15 and max(voice_over_echo_db) > 15


def test_a_seed_gives_one_scene_with_or_without_the_cache(data, tmp_path):
    mics = [
        draw_take(load_corpus(data, data / "voices", cache), np.random.default_rng(1), 5)[1].mic
        for cache in (None, tmp_path, tmp_path)
    ]
    assert np.array_equal(mics[0], mics[1]) and np.array_equal(mics[0], mics[2])


def test_a_missing_folder_is_named(data):
    with pytest.raises(AecError, match="nowhere holds no audio"):
        load_corpus(data, data / "nowhere")
