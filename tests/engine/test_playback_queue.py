from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from engine_tools import RATE, speech, take
from hypothesis import given, settings
from hypothesis import strategies as st

import aec
from aec.alignment.playback import PlaybackQueue

ACTIONS = st.lists(st.tuples(st.sampled_from(["push", "pull", "clear"]), st.integers(0, 50)))


@settings(deadline=None, derandomize=True, database=None)
@given(ACTIONS)
def test_the_queue_behaves_like_a_list(actions):
    queue, model, last = PlaybackQueue(RATE, 1), [], 0
    for action, count in actions:
        if action == "push":
            values = list(range(last + 1, (last := last + count) + 1))
            queue.push(np.float32(values).reshape(-1, 1))
            model += values
        elif action == "pull":
            assert queue.pull(count)[:, 0].tolist() == (model + [0] * count)[:count]
            del model[:count]
        else:
            queue.clear()
            model.clear()
        assert queue.frames == len(model)


def test_bursts_pauses_and_a_cut_are_as_if_sent_block_by_block():
    voice, silence = speech(RATE)[0], np.zeros(RATE, np.float32)
    far = np.concatenate([voice[: 2 * RATE], silence, voice[2 * RATE : 3 * RATE], silence])
    seconds = take(5, far=far).mic.reshape(5, RATE)
    canceller = aec.EchoCanceller(RATE)
    canceller.play(voice[: 2 * RATE])
    out = [canceller.process(second) for second in seconds[:3]]
    canceller.play(voice[2 * RATE :])
    out.append(canceller.process(seconds[3]))
    canceller.clear_playback()
    out.append(canceller.process(seconds[4]))
    assert np.array_equal(np.ravel(out), aec.EchoCanceller(RATE).process(seconds.ravel(), far))


def test_a_full_queue_refuses_and_keeps_what_it_has():
    canceller = aec.EchoCanceller(8000)
    canceller.play(np.zeros(599 * 8000, np.int16))
    with pytest.raises(aec.AecError, match="10 minutes"):
        canceller.play(np.zeros(8001, np.int16))
    assert canceller.queued == 599 * 8000


def test_threads_lose_and_reorder_nothing():
    queue, values = PlaybackQueue(RATE, 1), np.arange(1, 50001, dtype=np.float32)[:, None]
    with ThreadPoolExecutor() as pool:
        pushing = pool.submit(lambda: [queue.push(chunk) for chunk in np.split(values, 2000)])
        pulled = []
        while not pushing.done() or queue.frames:
            pulled += [value for value in queue.pull(37)[:, 0] if value]
    assert np.array_equal(pulled, values[:, 0])
