"""The bundled speech, and the scene of `aec demo`."""

from importlib.resources import files

import numpy as np
import soundfile
import soxr

from aec.simulation.loudspeaker import Loudspeaker
from aec.simulation.scene import Scene, Take, render
from aec.simulation.signals import frame_power

DOUBLE_TALK_S = (7.0, 12.0)  # the talker comes in, and stops at the last pause before the end
ROOM_CHANGE_AT_S = 14.0


def demo_speech(rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Two synthetic voices, (far, near): mono float32, 20 s each, with pauses."""
    return _bundled("far.flac", rate), _bundled("talker.flac", rate)


def demo_scene(rate: int) -> Scene:
    """A laptop in a quiet room, which is moved once."""
    return Scene(
        rate=rate,
        delay_ms=60,
        echo_db=-3,
        voice_dbfs=-26,
        room_changes_s=(ROOM_CHANGE_AT_S,),
        loudspeaker=Loudspeaker(low_hz=180, resonance_db=2),
    )


def demo_take(rate: int) -> Take:
    """20 s: the far end alone, double talk, then a room change."""
    far, near = demo_speech(rate)
    start_s, end_s = DOUBLE_TALK_S
    spoken = near[: round((end_s - start_s) * rate)]
    pauses = np.flatnonzero(frame_power(spoken, rate) < 1e-8)
    spoken = spoken[: pauses[-1] * (rate // 100)]
    return render(demo_scene(rate), far, np.pad(spoken, (round(start_s * rate), 0)))


def _bundled(name: str, rate: int) -> np.ndarray:
    with (files("aec.demo_audio") / name).open("rb") as file:
        speech, file_rate = soundfile.read(file, dtype="float32")
    return soxr.resample(speech, file_rate, rate)
