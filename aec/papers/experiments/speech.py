"""The talkers of the echo experiments."""

import numpy as np

from aec.papers.checks import Floats
from aec.simulation.demo import demo_speech

SPEECH_RMS = 0.1
ONSET = 0.01  # the first sample this large starts a voice


def talkers(rate: int, far_s: float, near_s: float) -> tuple[Floats, Floats]:
    """That much of the bundled far and near voices, each at the same level."""
    far, near = (voice[np.argmax(np.abs(voice) > ONSET) :] for voice in demo_speech(rate))
    return _levelled(far[: round(far_s * rate)]), _levelled(near[: round(near_s * rate)])


def _levelled(speech: np.ndarray) -> Floats:
    return speech.astype(np.float64) * (SPEECH_RMS / np.std(speech, dtype=np.float64))
