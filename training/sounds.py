"""Random talkers, music, noises and rooms for training scenes. Sounds come at about 0 dBFS."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import soxr

from aec.simulation import signals
from aec.simulation.room import room_response
from aec.simulation.signals import amplitude, at_level, convolve, fit, tone_filter
from training.corpus import Clip, Corpus

Choice = TypeVar("Choice")
Spans = list[tuple[float, float]]  # (from, to) in seconds

FADE_S = 0.01
PAUSE_SEARCH_S = 0.6  # a phrase is cut at the quietest moment within this time


class Dice:
    """The kinds of random draw that scenes are written in."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def log_between(self, low: float, high: float) -> float:
        return low * (high / low) ** self.rng.random()

    def around(self, mean: float, spread: float) -> float:
        return self.rng.normal(mean, spread)

    def sometimes(self, probability: float, value: Any, otherwise: Any = 0.0) -> Any:
        return value if self.chance(probability) else otherwise

    def weighted(self, shares: Mapping[Choice, float]) -> Choice:
        weights = np.array(list(shares.values()), float)
        return list(shares)[self.rng.choice(len(shares), p=weights / weights.sum())]

    def clip(self, clips: list[Clip]) -> Clip:
        """Long clips are likelier, but not so much that a few talkers dominate."""
        return clips[self.weighted({i: len(clip.samples) ** 0.5 for i, clip in enumerate(clips)})]


@dataclass(frozen=True)
class Sounds:
    """Draws the sounds of one scene."""

    corpus: Corpus
    dice: Dice
    rate: int
    length: int

    def talker(self, synthetic_share: float) -> Clip:
        if self.dice.chance(synthetic_share):
            return self.dice.clip(self.corpus.synthetic_speech)
        full_band = self.dice.chance(0.3 if self.rate > 16000 else 0.03)
        return self.dice.clip(self.corpus.full_band_speech if full_band else self.corpus.speech)

    def speech(self, talker: Clip, spans: Spans, *, treble_share: float) -> np.ndarray:
        """Phrases that fill `spans`, at another pitch and pace."""
        dice = self.dice
        rate = round(talker.rate * dice.sometimes(0.7, dice.log_between(0.85, 1.2), 1), -2)
        track = np.zeros(int(self.length * rate / self.rate), np.float32)
        longest_pause_s = dice.weighted({0.05: 3, 0.6: 3, 1.3: 3, 2.5: 1})
        cursor = int(dice.rng.integers(len(talker.samples)))
        for start_s, end_s in spans:
            while end_s - start_s > 0.15:
                phrase_s = min(dice.between(1.2, 5), end_s - start_s)
                phrase, cursor = _phrase(talker, cursor, round(phrase_s * rate), start_s == 0)
                place = track[round(start_s * rate) :][: len(phrase)]
                place += phrase[: len(place)] * amplitude(dice.around(0, 2))
                start_s += len(phrase) / rate + dice.between(0, longest_pause_s)
        speech = self._resampled(track, rate)
        if self.rate > 16000 and talker.rate < 32000 and dice.chance(treble_share):
            treble = self._images if dice.chance(0.35) else self._treble
            speech += treble(speech, min(rate / 2, 11000))
        return speech

    def music(self) -> np.ndarray:
        if self.dice.chance(0.25):
            return self._chimes()
        return self._excerpt(self.dice.clip(self.corpus.music))

    def steady_noise(self) -> np.ndarray:
        """Fans, hiss, rumble, hum and weather."""
        dice = self.dice
        if dice.chance(0.3):
            noise = self._excerpt(dice.clip(self.corpus.steady_noise))
            noise += amplitude(dice.between(-40, -10)) * self.white_noise()
            tilt = dice.between(-3, 1)
        else:
            noise, tilt = self.white_noise(), dice.between(-7, 0.5)
        colour = tone_filter(
            dice.rng,
            self.rate,
            low_hz=dice.log_between(15, 200),
            ripple_db=dice.between(0, 5),
            tilt_db_per_octave=tilt,
        )
        noise = self.levelled(convolve(noise, colour))
        if dice.chance(0.2):
            noise += amplitude(dice.between(-20, 6)) * self._hum()
        if dice.chance(0.25):
            period_s = dice.log_between(0.15, 5)
            sway = signals.meander(dice.rng, self.length, self.rate, period_s)
            noise *= amplitude(dice.between(0.5, 3) * sway)
        return noise

    def transient_noise(self) -> np.ndarray:
        """A few events, as of a dog, a clock or a door."""
        noise = self.levelled(self._excerpt(self.dice.clip(self.corpus.transient_noise)))
        openings = signals.meander(self.dice.rng, self.length, self.rate, 1.5)
        return noise * np.clip(3 * openings - 1, 0, 1)

    def white_noise(self) -> np.ndarray:
        return self.dice.rng.standard_normal(self.length, np.float32)

    def room(self, reverb_s: float, direct_db: float) -> np.ndarray:
        """A synthetic or measured response, no more reverberant than asked."""
        dice = self.dice
        if dice.chance(0.5):
            return room_response(dice.rng, self.rate, reverb_s=reverb_s, direct_db=direct_db)
        clip = self.corpus.rooms[dice.rng.integers(len(self.corpus.rooms))]
        stretched_rate = clip.rate * dice.between(0.85, 1.15)
        response = soxr.resample(clip.samples.astype(np.float32), stretched_rate, self.rate)
        onset = np.argmax(np.abs(response) > 0.3 * np.abs(response).max())
        response = response[max(onset - self.rate // 1000, 0) :][: round(reverb_s * self.rate)]
        response *= amplitude(-40 * np.arange(len(response)) / (reverb_s * self.rate))
        direct, rest = np.split(response, [self.rate * 3 // 1000])
        rest *= min(1, amplitude(-direct_db) * np.linalg.norm(direct) / np.linalg.norm(rest))
        return response / np.linalg.norm(response)

    def coloured(self, sound: np.ndarray, high_hz: float = np.inf) -> np.ndarray:
        """`sound` through some microphone. A few are as thin as a loudspeaker, so that tone alone
        never tells a voice from an echo."""
        dice = self.dice
        colour = tone_filter(
            dice.rng,
            self.rate,
            low_hz=dice.sometimes(0.15, dice.between(150, 500), dice.between(0, 120)),
            high_hz=min(high_hz, dice.sometimes(0.1, dice.between(3400, 7000), np.inf)),
            ripple_db=dice.between(0, 5),
            tilt_db_per_octave=dice.around(0.3, 1.5),
        )
        return convolve(sound, colour)

    def levelled(self, sound: np.ndarray) -> np.ndarray:
        return at_level(sound, 0, self.rate)

    def _resampled(self, sound: np.ndarray, rate: float) -> np.ndarray:
        return fit(
            sound if rate == self.rate else soxr.resample(sound, rate, self.rate), self.length
        )

    def _excerpt(self, clip: Clip) -> np.ndarray:
        rate = round(clip.rate * self.dice.log_between(0.75, 1.3), -3)
        start = int(self.dice.rng.integers(len(clip.samples)))
        return self._resampled(_looped(clip, start, int(self.length * rate / self.rate) + 1), rate)

    def _treble(self, speech: np.ndarray, edge_hz: float) -> np.ndarray:
        """What a wide-band recording lacks: hiss that follows its highest octave."""
        dice, rate = self.dice, self.rate
        top = convolve(
            np.diff(speech, 2, prepend=speech[:2]), tone_filter(dice.rng, rate, low_hz=5000)
        )
        envelope = np.sqrt(signals.frame_power(top, rate))
        colour = tone_filter(
            dice.rng,
            rate,
            low_hz=edge_hz,
            high_hz=dice.between(11000, 26000),
            ripple_db=3,
            tilt_db_per_octave=dice.between(-14, -2),
        )
        hiss = self.white_noise() * signals.per_sample(envelope, self.length, rate)
        return convolve(hiss, colour / np.linalg.norm(colour)) * amplitude(dice.between(-15, 5))

    def _images(self, speech: np.ndarray, edge_hz: float) -> np.ndarray:
        """Treble that follows the vowels too, as from a poor resampler or a band extender."""
        dice = self.dice
        carrier = np.cos(2 * np.pi * dice.between(9000, 20000) / self.rate * np.arange(self.length))
        colour = tone_filter(dice.rng, self.rate, low_hz=edge_hz, ripple_db=3)
        images = convolve(speech * carrier.astype(np.float32), colour)
        return images * amplitude(dice.between(-35, -5))

    def _hum(self) -> np.ndarray:
        """Mains hum or a whine, from one second that repeats exactly."""
        dice = self.dice
        hz = dice.weighted({50: 1, 60: 1, round(dice.log_between(90, self.rate / 2.2)): 2})
        spectrum = np.zeros(self.rate // 2 + 1, complex)
        harmonics = spectrum[hz::hz][:12]
        harmonics[:] = dice.rng.normal(size=len(harmonics)) / np.arange(1, len(harmonics) + 1)
        return np.resize(self.levelled(np.fft.irfft(spectrum).astype(np.float32)), self.length)

    def _chimes(self) -> np.ndarray:
        """Ring tones and notifications."""
        dice = self.dice
        sound = np.zeros(self.length, np.float32)
        start, note_s = 0, dice.log_between(0.12, 1.5)
        times = np.arange(round(note_s * self.rate), dtype=np.float32) / self.rate
        envelope = np.minimum(200 * np.minimum(times, note_s - times), 1)
        envelope *= amplitude(-dice.between(0, 30) * times / note_s)
        while start < self.length:
            hz = dice.log_between(180, 1200)
            note = sum(
                np.sin(2 * np.pi * hz * k * times) * dice.between(0, 1 / k) for k in (1, 2, 3)
            )
            sound[start : start + len(times)] = (note * envelope)[: self.length - start]
            start += len(times) * dice.weighted({1: 4, 2: 1, 4: 1})
        return sound


def _looped(clip: Clip, start: int, length: int) -> np.ndarray:
    start %= len(clip.samples)
    head = clip.samples[start : start + length]
    rest = np.resize(clip.samples[: length - len(head)], length - len(head))
    return np.concatenate([head, rest], dtype=np.float32)


def _phrase(talker: Clip, cursor: int, length: int, abrupt: bool) -> tuple[np.ndarray, int]:
    """About `length` samples from one pause to another, and where the next phrase starts."""
    hop = talker.rate // signals.FRAMES_PER_S
    search = round(PAUSE_SEARCH_S * signals.FRAMES_PER_S)
    frames = length // hop
    speech = _looped(talker, cursor, (frames + 2 * search) * hop)
    power = signals.frame_power(speech, talker.rate)
    first = int(power[:search].argmax() if abrupt else power[:search].argmin())
    earliest = first + max(frames - search // 2, frames * 2 // 3)
    last = earliest + int(power[earliest : earliest + search].argmin())
    phrase = speech[first * hop : last * hop]
    fade = np.linspace(0, 1, round(FADE_S * talker.rate), dtype=np.float32)
    phrase[: len(fade)] *= fade
    phrase[-len(fade) :] *= fade[::-1]
    return phrase, cursor + last * hop
