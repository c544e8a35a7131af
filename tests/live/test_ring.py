import threading
import time

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from aec.audio.ring import Ring

steps = st.tuples(st.sampled_from(["write", "write", "read", "discard"]), st.integers(0, 20))


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 16), st.lists(steps, max_size=60))
def test_behaves_as_a_bounded_list(capacity, script):
    ring, model, next_value = Ring(capacity, 2), [], 1
    for action, count in script:
        if action == "write":
            values = np.arange(next_value, next_value + count)[:, None]
            next_value += count
            fits = count <= ring.room
            assert ring.write(values, -values) == fits
            model += list(values[:, 0]) * fits
        elif action == "read":
            expected = np.array((model + [0] * count)[:count])
            np.testing.assert_array_equal(ring.read(count), np.c_[expected, -expected])
            del model[:count]
            assert ring.room == capacity - len(model)
        else:
            ring.discard()
            model.clear()
        assert ring.frames == len(model) <= capacity


def test_one_channel_fills_both_speakers():
    ring, speaker = Ring(4, 1), np.full((3, 2), np.nan, np.float32)
    ring.write(np.array([[1], [2]]))
    assert ring.read_into(speaker) == 2
    assert speaker.tolist() == [[1, 1], [2, 2], [0, 0]]


def test_two_threads_lose_and_reorder_nothing():
    ring, sent = Ring(1000, 1), np.arange(60000, dtype=np.float32)[:, None]

    def send():
        for chunk in np.array_split(sent, 811):
            while not ring.write(chunk):
                time.sleep(0.0001)

    threading.Thread(target=send, daemon=True).start()
    received = np.zeros_like(sent)
    filled = 0
    while filled < len(sent):
        filled += ring.read_into(received[filled : filled + 333])
        time.sleep(0)
    np.testing.assert_array_equal(received, sent)
