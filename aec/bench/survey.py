"""Everything about a clip that is the same for every canceller."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from aec.audio.chunks import Excerpt, recut
from aec.audio.files import AudioFile
from aec.bench import aecmos, referee
from aec.bench.clips import Clip
from aec.bench.levels import (
    FRAMES_PER_S,
    LevelLog,
    active_power,
    frame_power,
    frame_size,
    levels_of,
)
from aec.bench.measures import SPEAKING_SHARE, KnownVoice
from aec.errors import AecError
from aec.simulation.demo import demo_speech
from aec.simulation.signals import fit

CHUNK_S = 2
EXCERPT_S = 20
PROBE_POWER = (10**-4.5, 10**-1.5)  # the probe is as loud as the microphone, within -45 to -15 dBFS


class Survey:
    """Reads the clip once and keeps its levels, its far-only frames and two short excerpts."""

    def __init__(self, clip: Clip, advance: Callable[[float], None]) -> None:
        self.clip = clip
        self.pair = pair = clip.open()
        self.rate, self.frames = pair.rate, pair.frames
        if self.frames < frame_size(self.rate):
            raise AecError(f"{pair.mic.path} is under 20 ms long. Give a longer recording.")
        self._near, self._echo = self._open_part(clip.near), self._open_part(clip.echo)

        overlap = min(self.frames, round(pair.far.frames * self.rate / pair.far.rate))
        self.rated_part = aecmos.rated_part(clip.scenario, overlap, self.rate)
        self._measure_levels(advance)
        self._cut_excerpts()

        self.probed_mic: np.ndarray | None = None
        self.voice_source = "near" if self._near else "mic"
        if self.voice is None:
            self._add_probe()

    def in_step(self, chunks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """Any signal, cut to the microphone's length in the same pieces as every other."""
        return recut(chunks, CHUNK_S * FRAMES_PER_S * frame_size(self.rate), self.frames)

    def echo_free_chunks(self) -> Iterator[np.ndarray]:
        """All that the microphone heard besides echo, in step; silence if that is not known."""
        if self._near and self._echo:  # then the noise is known too
            mic = self.in_step(self.pair.mic_chunks())
            return map(np.subtract, mic, self._part_chunks(self._echo))
        return self._part_chunks(self._near)

    def _open_part(self, path: Path | None) -> AudioFile | None:
        part = AudioFile(path) if path else None
        if part and abs(part.frames / part.rate - self.frames / self.rate) > 1:
            raise AecError(f"{path} is not as long as the microphone. Give the one mixed into it.")
        return part

    def _part_chunks(self, part: AudioFile | None) -> Iterator[np.ndarray]:
        if part is None:
            return self.in_step(iter([np.zeros(0, np.float32)]))
        column = min(self.pair.mic_channel, part.channels) - 1
        return self.in_step(chunk[:, column] for chunk in part.chunks(self.rate))

    def _measure_levels(self, advance: Callable[[float], None]) -> None:
        far, mic, near, echo = (LevelLog(self.rate) for _ in range(4))
        streams = map(self.in_step, (self.pair.far_chunks(), self.pair.mic_chunks()))
        truth = self._part_chunks(self._near), self.echo_free_chunks()
        for played, heard, voice, echo_free in zip(*streams, *truth, strict=True):
            far.add(played)
            mic.add(heard)
            if self._near:
                near.add(voice)
                echo.add(heard - echo_free)
            advance(len(heard) / self.frames)

        far_levels, mic_levels = far.levels(), mic.levels()
        self.mic_power = mic_levels.power
        self._far_start = int(np.argmax(far_levels.power > 0.01 * active_power(far_levels.power)))
        self.echo_energy: float | None = None
        self.voice: KnownVoice | None = None
        if self._near:
            near_levels, echo_levels = near.levels(), echo.levels()
            self.far_only = referee.true_far_only_frames(echo_levels.power, near_levels.power)
            self.echo_energy = float(echo_levels.power.sum()) or None
            echoing = echo_levels.power > SPEAKING_SHARE * active_power(echo_levels.power)
            self.voice = KnownVoice.find(near_levels, echo_levels, mic_levels, echoing)
        elif self.clip.scenario == "near-only":
            self.far_only = np.zeros(len(self.mic_power), bool)
            self.voice = KnownVoice.find(
                mic_levels, mic_levels.silenced(), mic_levels, self.far_only
            )
        else:
            self.far_only = referee.far_only_frames(
                far_levels.bands, mic_levels.bands, has_talker=self.clip.scenario != "far-only"
            )

    def _cut_excerpts(self) -> None:
        """The rated part, and a part that starts a second before the far end first plays."""
        length = min(self.frames, EXCERPT_S * self.rate)
        start = max(0, self._far_start - FRAMES_PER_S) * frame_size(self.rate)
        self.shown_part = (min(start, self.frames - length), length)
        self.shown_far, self.rated_far = self._excerpts(self.pair.far_chunks())
        self.shown_mic, self.rated_mic = self._excerpts(self.pair.mic_chunks())

    def _excerpts(self, chunks: Iterator[np.ndarray]) -> list[np.ndarray]:
        excerpts = [Excerpt(*self.shown_part), Excerpt(*self.rated_part)]
        for chunk in self.in_step(chunks):
            for excerpt in excerpts:
                excerpt.add(chunk)
            if all(excerpt.is_complete for excerpt in excerpts):
                break
        return [excerpt.samples for excerpt in excerpts]

    def _add_probe(self) -> None:
        """With no voice known, mix one into the last two thirds of the shown part."""
        rate, mic = self.rate, self.shown_mic
        _, speech = demo_speech(rate)
        power = np.clip(active_power(frame_power(mic, rate)), *PROBE_POWER)
        speech = speech * np.sqrt(power / active_power(frame_power(speech, rate)))
        voice = fit(np.pad(speech, (len(mic) // 3, 0)), len(mic))
        self.voice_source, self.probed_mic = "probe", mic + voice
        alone, before, mixed = (levels_of(x, rate) for x in (voice, mic, self.probed_mic))
        echoing = self.far_only[self.shown_part[0] // frame_size(rate) :]
        self.voice = KnownVoice.find(alone, before, mixed, echoing)
