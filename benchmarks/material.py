"""The audio that is timed, and the rival that it is timed beside."""

import time
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
from pywebrtc_audio import EchoCanceller as Aec3

from aec.cancellers.webrtc import NATIVE_LATENCY
from aec.simulation.demo import demo_speech
from aec.simulation.loudspeaker import Loudspeaker
from aec.simulation.scene import Scene, render

SECONDS = 60
TURN_S = 10
Pair = tuple[np.ndarray, np.ndarray]  # microphone, far end


@cache
def conversation(rate: int, *, channels: int = 1, turns: bool = False) -> Pair:
    """A minute through a laptop's loudspeaker, with a talker in every second TURN_S.

    The far end plays throughout, over a line's hiss. With `turns` it is digitally silent while the
    talker speaks, as an agent or a call with noise suppression is.
    """
    far, near = (np.resize(voice, SECONDS * rate) for voice in demo_speech(rate))
    talking = np.arange(len(far)) // (TURN_S * rate) % 2 == 1
    far = far + 1e-4 * np.random.default_rng(0).standard_normal(len(far), np.float32)
    if turns:
        far[talking] = 0
    if channels > 1:
        far = np.column_stack([np.roll(far, 3 * rate * channel) for channel in range(channels)])
    scene = Scene(rate=rate, delay_ms=80, loudspeaker=Loudspeaker(low_hz=200, distortion=0.1))
    return render(scene, far, near * talking).mic, far


def chunks(pair: Pair, size: int) -> list[Pair]:
    mic, far = pair
    return [(mic[i : i + size], far[i : i + size]) for i in range(0, len(mic) - size + 1, size)]


def call_seconds(process: Callable[..., object], calls: Iterable[tuple]) -> np.ndarray:
    """How long each call takes."""
    times = [time.perf_counter()]
    for arguments in calls:
        process(*arguments)
        times.append(time.perf_counter())
    return np.diff(times)


def aec3_seconds(rate: int, *, turns: bool = False, scale: float = 1) -> np.ndarray:
    """AEC3 at its best: mono float32 blocks of 10 ms, at its nearest rate."""
    rate = min(NATIVE_LATENCY, key=lambda native: abs(native - rate))
    mic, far = conversation(rate, turns=turns)
    return call_seconds(Aec3(rate).process, chunks((mic * scale, far * scale), rate // 100))
