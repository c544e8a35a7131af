"""ERLE, convergence and voice loss, from the levels of inputs and outputs."""

from dataclasses import dataclass

import numpy as np

from aec.bench.levels import FRAMES_PER_S, SILENCE_POWER, Levels, active_power, ratio_db
from aec.bench.referee import voice_frames

WINDOW_FRAMES = FRAMES_PER_S // 2  # the least over which a figure means anything
CONVERGED_DB = 10
CURVE_POINTS = 600
VOICE_DOMINANCE = 10  # a band counts where the voice has this many times the power of all else
SPEAKING_SHARE = 0.01  # of a signal's active power: under it are breaths and tails


def erle_db(mic: np.ndarray, out: np.ndarray, far_only: np.ndarray) -> float | None:
    """Microphone over output, from their frame powers."""
    heard = mic[far_only]
    if len(heard) < WINDOW_FRAMES or heard.mean() < SILENCE_POWER:
        return None
    return float(ratio_db(heard.sum(), out[far_only].sum()))


def converge_s(mic: np.ndarray, out: np.ndarray, far_only: np.ndarray) -> float | None:
    """From the first far-only frame until half a second of them has had `CONVERGED_DB`."""
    if erle_db(mic, out, far_only) is None:
        return None
    frames = np.flatnonzero(far_only)
    heard, left = (np.convolve(x[frames], np.ones(WINDOW_FRAMES), "valid") for x in (mic, out))
    reached = np.flatnonzero(ratio_db(heard, left) >= CONVERGED_DB)
    if not len(reached):
        return np.inf
    return float(frames[reached[0] + WINDOW_FRAMES - 1] + 1 - frames[0]) / FRAMES_PER_S


def erle_curve(mic: np.ndarray, out: np.ndarray, far_only: np.ndarray) -> np.ndarray:
    """Rows of (seconds, dB), with NaN where too little was far-only."""
    step = max(WINDOW_FRAMES, len(mic) // CURVE_POINTS)
    starts = np.arange(0, len(mic), step)
    heard, left, count = (np.add.reduceat(x * far_only, starts) for x in (mic, out, 1))
    values = np.where(count >= WINDOW_FRAMES / 3, ratio_db(heard, left), np.nan)
    return np.column_stack([(starts + step / 2) / FRAMES_PER_S, values])


@dataclass(frozen=True)
class KnownVoice:
    """The parts of a microphone signal that are voice, and so should come out unchanged."""

    frames: np.ndarray  # indices
    bands: np.ndarray  # (frames, bands) of power; zero where the voice does not dominate
    in_double_talk: np.ndarray

    @classmethod
    def find(
        cls, voice: Levels, rest: Levels, mic: Levels, echoing: np.ndarray
    ) -> "KnownVoice | None":
        """`echoing` flags the frames with echo. None if the voice is too brief to judge by."""
        bands = np.minimum(voice.bands, mic.bands) * (voice.bands > VOICE_DOMINANCE * rest.bands)
        floor = SPEAKING_SHARE * active_power(voice.power)
        frames = np.flatnonzero(voice_frames(voice.power) & (bands.sum(axis=1) > floor))
        if len(frames) < WINDOW_FRAMES:
            return None
        return cls(frames, bands[frames], echoing[frames])

    def loss_db(self, out: Levels) -> float:
        """The mean loss a frame, in double talk or alone, whichever is worse.

        Averaging decibels shows chopped syllables, which a ratio of energies would hide.
        """
        kept = np.minimum(out.bands[self.frames], self.bands)
        loss = ratio_db(self.bands.sum(axis=1), kept.sum(axis=1))
        parts = [loss[self.in_double_talk], loss[~self.in_double_talk]]
        return max(float(part.mean()) for part in parts if len(part) >= WINDOW_FRAMES // 2)
