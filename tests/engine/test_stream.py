"""The public interface: chunks, formats, rates, latency and bad input."""

import numpy as np
import pytest
from engine_tools import RATE, erle, linear, ratio_db, speech, stream, take
from hypothesis import given, settings
from hypothesis import strategies as st

import aec

HEARD = take(2, talker_from_s=1)
quick = settings(max_examples=20, deadline=None, derandomize=True, database=None)


def in_chunks(canceller, mic, far, cuts):
    chunks = zip(np.split(mic, cuts), np.split(far, cuts), strict=True)
    return np.concatenate([canceller.process(*chunk) for chunk in chunks])


@quick
@given(st.lists(st.integers(0, len(HEARD.mic)), max_size=40).map(sorted))
def test_any_cuts_give_the_same_output(cuts):
    whole = aec.EchoCanceller(RATE).process(HEARD.mic, HEARD.far)
    assert np.array_equal(in_chunks(aec.EchoCanceller(RATE), HEARD.mic, HEARD.far, cuts), whole)


@pytest.mark.parametrize("size", [1, 128, 160, 256, 512, 1024])
def test_usual_chunk_sizes_give_the_same_output(size):
    whole = aec.EchoCanceller(RATE).process(HEARD.mic, HEARD.far)
    cuts = range(size, len(whole), size)
    assert np.array_equal(in_chunks(aec.EchoCanceller(RATE), HEARD.mic, HEARD.far, cuts), whole)


def test_whole_blocks_halve_the_latency_and_change_nothing_else():
    usual, prompt = aec.EchoCanceller(RATE), aec.EchoCanceller(RATE, chunk_size=320)
    assert (usual.latency, prompt.latency) == (320, 160)
    late, early = (canceller.process(HEARD.mic, HEARD.far) for canceller in (usual, prompt))
    assert np.array_equal(late[160:], early[:-160])


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 32000, 44100, 48000, 96000])
def test_every_rate_cancels(rate):
    heard = take(6, rate=rate)
    assert erle(heard, linear(heard, rate), 4, rate=rate) > 25
    out, canceller = stream(heard.mic, heard.far, rate)
    assert ratio_db(heard.mic, out, rate=rate) > 35
    assert canceller.latency <= 0.02 * rate


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_the_dtype_comes_back(dtype):
    scale = 32768 if dtype == np.int16 else 1
    mic, far = ((x * scale).astype(dtype) for x in (HEARD.mic, HEARD.far))
    out = aec.cancel(mic, far, RATE)
    assert (out.dtype, out.shape) == (mic.dtype, mic.shape)
    assert ratio_db(mic, out, 0, 1) > 25


@pytest.mark.parametrize("canceller", ["mcc-newton", "density", "nlms"])
@pytest.mark.parametrize("suppress", [False, True])
def test_a_silent_far_end_returns_the_microphone(canceller, suppress):
    low_voice = speech(RATE)[1][:RATE] + np.float32(0.2) * np.sin(np.arange(RATE, dtype="f") / 12)
    out, _ = stream(low_voice, 0 * low_voice, canceller=canceller, suppress=suppress)
    assert np.array_equal(out, low_voice)


def test_the_microphone_passes_untouched_again_once_the_far_end_has_stopped():
    heard = take(8, talker_from_s=4, far=np.pad(speech(RATE)[0][: 3 * RATE], (0, 5 * RATE)))
    out, _ = stream(heard.mic, heard.far)
    assert np.array_equal(out[5 * RATE :], heard.mic[5 * RATE :])


def test_the_callers_arrays_are_neither_changed_nor_reused():
    mic, far = np.full(160, np.nan, np.float32), HEARD.far[:160].copy()
    canceller = aec.EchoCanceller(RATE)
    first, second = canceller.process(mic, far), canceller.process(mic, far)
    assert np.isnan(mic).all()
    assert not np.shares_memory(first, second)


@pytest.mark.parametrize("length", [0, 1, 159, 321])
def test_cancel_takes_very_short_signals(length):
    assert aec.cancel(HEARD.mic[:length], HEARD.far[:50], RATE).shape == (length,)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: aec.EchoCanceller(4000), "sample rate"),
        (lambda: aec.EchoCanceller(RATE, canceller="nmls"), "nlms"),
        (lambda: aec.EchoCanceller(RATE, far_channels=0), "far_channels"),
        (lambda: aec.EchoCanceller(RATE).process(np.zeros(5), np.zeros(6)), "equal lengths"),
        (lambda: aec.EchoCanceller(RATE).process(np.zeros((5, 2)), np.zeros(5)), "one channel"),
        (lambda: aec.EchoCanceller(RATE).process(np.zeros(5), np.zeros((5, 2))), "far_channels"),
        (lambda: aec.EchoCanceller(RATE).process(np.zeros(5, np.int32)), "int32"),
        (lambda: aec.EchoCanceller(RATE, chunk_size=160).process(np.zeros(5)), "whole blocks"),
        (lambda: aec.cancel(np.zeros(RATE), np.zeros((2, RATE)), RATE), "(frames, channels)"),
    ],
)
def test_bad_input_is_named(call, named):
    with pytest.raises(aec.AecError) as error:
        call()
    assert named in str(error.value)


def test_switching_cancellers_keeps_cancelling_without_a_click():
    heard, canceller = take(8), aec.EchoCanceller(RATE, suppress=False, chunk_size=160)
    before = canceller.process(heard.mic[: 5 * RATE], heard.far[: 5 * RATE])
    canceller.switch(canceller="density")
    after = canceller.process(heard.mic[5 * RATE :], heard.far[5 * RATE :])
    assert ratio_db(heard.mic[5 * RATE :], after, 0, 1) > 15
    assert abs(after[:480]).max() < 0.3 * abs(heard.mic).max()
    assert len(before) + len(after) == len(heard.mic)
