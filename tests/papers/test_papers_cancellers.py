"""The published filters, chosen as cancellers."""

import numpy as np
import pytest

import aec
from aec.cancellers import registry
from aec.simulation.demo import demo_speech
from aec.simulation.scene import Scene, render

RATE, BLOCK = 8000, 80
NAMES = ["mcc-newton-paper", "density-paper"]


def stream(name, mic, far):
    canceller = registry.load(name)(
        rate=RATE, block_size=BLOCK, far_channels=far.shape[1], tail_ms=200
    )
    blocks = len(mic) // BLOCK
    return np.concatenate(list(map(canceller.process, *(np.split(s, blocks) for s in (mic, far)))))


def take():
    far = demo_speech(RATE)[0][: 8 * RATE]
    return render(Scene(rate=RATE, delay_ms=5, reverb_s=0.2), far)


def late_erle_db(mic, out):
    return 10 * np.log10(np.var(mic[-3 * RATE :]) / np.var(out[-3 * RATE :]))


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(("name", "least_db"), [("mcc-newton-paper", 25), ("density-paper", 10)])
def test_it_cancels_a_room(name, least_db, channels):
    room = take()
    out = stream(name, room.mic, np.tile(room.far[:, None], channels))
    assert out.dtype == np.float32
    assert late_erle_db(room.mic, out) > least_db


@pytest.mark.parametrize("name", NAMES)
def test_a_silent_far_end_leaves_the_microphone(name):
    mic = demo_speech(RATE)[1][:RATE]
    np.testing.assert_array_equal(stream(name, mic, np.zeros((RATE, 1), np.float32)), mic)


@pytest.mark.parametrize("name", NAMES)
def test_the_engine_runs_it_by_name(name):
    room = take()
    out = aec.cancel(room.mic, room.far, RATE, canceller=name, suppress=False)
    assert late_erle_db(room.mic, out) > 8
