import numpy as np
import pytest

from aec.errors import AecError
from aec.simulation.signals import active_dbfs
from training.corpus import load_corpus
from training.scenes import draw_take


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
