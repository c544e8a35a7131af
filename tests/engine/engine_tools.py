"""Scenes and measures that the engine's tests share."""

from functools import cache

import numpy as np

import aec
from aec.simulation.demo import demo_speech
from aec.simulation.scene import Scene, render

RATE = 16000
speech = cache(demo_speech)


def take(seconds=10, *, talker_from_s=None, far=None, rate=RATE, **scene):
    """The demo's far end in a simulated room, with its talker from the given time on."""
    played, talker = (np.resize(voice, seconds * rate) for voice in speech(rate))
    near = None if talker_from_s is None else np.pad(talker, (round(talker_from_s * rate), 0))
    return render(Scene(rate=rate, **scene), played if far is None else far, near)


def stream(mic, far, rate=RATE, **options):
    """The streamed output lined up with `mic`, and the canceller."""
    canceller = aec.EchoCanceller(rate, far_channels=far[0].size, **options)
    late = canceller.latency
    out = canceller.process(np.pad(mic, (0, late)), np.concatenate([far, 0 * far[:late]]))
    return out[late:], canceller


def linear(heard, rate=RATE, **options):
    return stream(heard.mic, heard.far, rate, suppress=False, **options)[0]


def ratio_db(above, below, from_s=0, to_s=None, rate=RATE):
    part = slice(round(from_s * rate), to_s and round(to_s * rate))
    top, bottom = (np.square(x[part], dtype=float).sum() + 1e-20 for x in (above, below))
    return 10 * np.log10(top / bottom)


def erle(heard, out, from_s=0, to_s=None, rate=RATE):
    """Echo over what is left of it."""
    return ratio_db(heard.echo, out - heard.voice - heard.noise, from_s, to_s, rate)


def frame_db(samples, frames):
    whole = samples[: len(samples) // frames * frames].reshape(-1, frames)
    return 10 * np.log10(np.square(whole, dtype=float).mean(axis=1) + 1e-20)


def problems(canceller):
    return [problem.code for problem in canceller.stats.problems]
