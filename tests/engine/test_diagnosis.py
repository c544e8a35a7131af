"""What `stats` says."""

import numpy as np
import pytest
from engine_tools import RATE, problems, ratio_db, stream, take

import aec
from aec.simulation.microphone import Microphone

HEARD = take()


def scene(**settings):
    heard = take(**settings)
    return heard.mic, heard.far


FAULTS = {
    "silent-microphone": lambda: (0 * HEARD.mic, HEARD.far),
    "silent-far-end": lambda: (HEARD.mic, 0 * HEARD.far),
    "identical-inputs": lambda: (HEARD.far, HEARD.far),
    "swapped-inputs": lambda: (HEARD.far, HEARD.mic),
    "no-echo": lambda: scene(echo_db=None, talker_from_s=2),
    "microphone-ahead": lambda: scene(delay_ms=-300),
    "delay-too-long": lambda: scene(delay_ms=2000),
    "clipping": lambda: scene(echo_db=16, microphone=Microphone(clip_level=1)),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_is_named_with_its_remedy(code):
    _, canceller = stream(*FAULTS[code]())
    assert problems(canceller) == [code]
    assert canceller.stats.problems[0].remedy


@pytest.mark.parametrize("delay_ms", [-10, -3000])
def test_a_microphone_that_leads_is_named_however_far(delay_ms):
    assert problems(stream(*scene(seconds=12, delay_ms=delay_ms))[1]) == ["microphone-ahead"]


def test_dropouts_are_named():
    _, canceller = stream(HEARD.mic, HEARD.far)
    canceller.report_dropout()
    assert problems(canceller) == ["dropouts"]


@pytest.mark.parametrize(
    "settings",
    [{}, {"talker_from_s": 0}, {"delay_ms": 950}, {"noise_dbfs": -35}, {"room_changes_s": (5,)}],
    ids=str,
)
def test_ordinary_scenes_raise_no_alarm(settings):
    canceller = aec.EchoCanceller(RATE)
    for mic, far in zip(*(x.reshape(20, -1) for x in scene(**settings)), strict=True):
        canceller.process(mic, far)
        assert problems(canceller) == []
    assert canceller.stats.converged


@pytest.mark.parametrize("suppress", [False, True])
def test_stats_follow_the_conversation(suppress):
    heard, canceller = take(12, talker_from_s=6), aec.EchoCanceller(RATE, suppress=suppress)
    assert (canceller.stats.converged, canceller.stats.erle_db) == (False, None)
    stats = []
    for mic, far in zip(heard.mic.reshape(120, -1), heard.far.reshape(120, -1), strict=True):
        canceller.process(mic, far)
        stats.append(canceller.stats)
    assert all(moment.converged for moment in stats[25:])
    assert not any(moment.near_active for moment in stats[:60])
    assert np.mean([moment.near_active for moment in stats[62:]]) > 0.8
    assert not any(moment.measuring and moment.near_active for moment in stats)
    assert stats[-1].erle_db > 22  # the talker was not counted as echo


def test_the_mean_erle_is_the_measured_one():
    out, canceller = stream(HEARD.mic, HEARD.far, suppress=False)
    assert canceller.stats.mean_erle_db == pytest.approx(ratio_db(HEARD.mic, out), abs=1)
