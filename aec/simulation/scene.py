"""The scene simulator: what a microphone hears of a far end, a talker and a room.

far -> loudspeaker -> room -> clocks, volume -> echo --+
near ----------------> room -----------------> voice --+-> microphone -> mic
                                               noise --+
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from aec.simulation import signals, timing
from aec.simulation.loudspeaker import Loudspeaker
from aec.simulation.microphone import Microphone
from aec.simulation.noise import clicks, room_noise
from aec.simulation.room import moving, room_response
from aec.simulation.signals import active_dbfs, amplitude, at_level, convolve, fit
from aec.simulation.units import Dbfs, Decibels, DelayMs, Factor, Seconds

ROOM_CHANGE_S = 0.2


class Scene(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The default is a still, linear, quiet room. Levels leave pauses out."""

    rate: Annotated[int, Meta(ge=8000, le=96000)] = 16000
    seed: Annotated[int, Meta(ge=0)] = 0

    echo_db: Decibels | None = -6  # against the far end; None is a headset
    voice_dbfs: Dbfs | None = None  # None keeps the level of the speech given
    noise_dbfs: Dbfs | None = -75
    clicks_per_s: Annotated[float, Meta(ge=0, le=100)] = 0
    click_dbfs: Dbfs = -20  # a typical peak

    reverb_s: Annotated[float, Meta(ge=0.01, le=5)] = 0.3
    direct_db: Decibels = 6  # the direct sound over the reverberation
    room_changes_s: Annotated[
        tuple[Seconds, ...], Meta(max_length=100)
    ] = ()  # the echo path is replaced at these times
    movement: Factor = 0  # the part of the echo path that keeps changing: 0.1 is -20 dB

    delay_ms: DelayMs = 40  # negative: the microphone leads
    delay_jumps: tuple[tuple[Seconds, DelayMs], ...] = ()  # (seconds, new delay in ms)
    wander_ms: Annotated[float, Meta(ge=0, le=50)] = 0
    drift_ppm: Annotated[float, Meta(ge=-10000, le=10000)] = 0  # positive: the delay grows

    volume_changes: tuple[tuple[Seconds, Factor], ...] = ()  # (seconds, new gain); 0 mutes
    loudspeaker: Loudspeaker = Loudspeaker()
    microphone: Microphone = Microphone()


@dataclass(frozen=True)
class Take:
    """Float32 signals of one length. `mic` is `echo + voice + noise`."""

    far: np.ndarray
    echo: np.ndarray
    voice: np.ndarray
    noise: np.ndarray
    mic: np.ndarray


def render(
    scene: Scene,
    far: np.ndarray,
    near: np.ndarray | None = None,
    *,
    noise: np.ndarray | None = None,
    responses: Sequence[np.ndarray] | None = None,
    voice_response: np.ndarray | None = None,
) -> Take:
    """Play `far`, (frames,) or (frames, channels), in `scene`. The take has the length of `far`.

    All signals are floats at the scene's rate. `near` is the talker, cut or padded to fit; it stays
    dry without a `voice_response`. `noise` is looped in place of the built-in noise. `responses`
    replace the synthetic rooms and are used in turn: one for each channel, then again for each
    channel after every room change.
    """
    far = np.asarray(far, np.float32)
    length, rate = len(far), scene.rate
    # Separate streams, so that changing one setting leaves the rest of the take as it was.
    echo_rng, noise_rng, click_rng, microphone_rng = np.random.default_rng(scene.seed).spawn(4)

    echo = _echo(scene, far.reshape(length, -1).T, responses, echo_rng)

    voice = fit(np.zeros(0) if near is None else near, length)
    if voice_response is not None:
        voice = convolve(voice, voice_response)
    if scene.voice_dbfs is not None:
        voice = at_level(voice, scene.voice_dbfs, rate)

    background = np.zeros(length, np.float32)
    if scene.noise_dbfs is not None:
        source = room_noise(noise_rng, length, rate) if noise is None else np.resize(noise, length)
        background += at_level(source, scene.noise_dbfs, rate)
    if scene.clicks_per_s:
        loudness = amplitude(scene.click_dbfs)
        background += loudness * clicks(click_rng, length, rate, scene.clicks_per_s)

    echo, voice, background = scene.microphone.hear(echo, voice, background, microphone_rng, rate)
    return Take(far, echo, voice, background, echo + voice + background)


def _echo(
    scene: Scene,
    channels: np.ndarray,
    responses: Sequence[np.ndarray] | None,
    rng: np.random.Generator,
) -> np.ndarray:
    rate, length = scene.rate, channels.shape[1]
    echo = np.zeros(length, np.float32)
    if scene.echo_db is None or not channels.any():
        return echo
    room_rng, speaker_rng, movement_rng, wander_rng = rng.spawn(4)
    tone = scene.loudspeaker.response(speaker_rng, rate)
    played = [scene.loudspeaker.play(channel, speaker_rng, rate) for channel in channels]
    far_dbfs = active_dbfs(np.sqrt((channels**2).mean(axis=0)), rate)

    for place, start_s in enumerate((0, *sorted(scene.room_changes_s))):
        heard = np.zeros(length, np.float32)
        for index, sound in enumerate(played, place * len(played)):
            if responses:
                room = responses[index % len(responses)]
            else:
                room = room_response(
                    room_rng, rate, reverb_s=scene.reverb_s, direct_db=scene.direct_db
                )
            heard += convolve(sound, convolve(fit(room, len(room) + len(tone)), tone))
        heard = at_level(heard, far_dbfs + scene.echo_db, rate)
        if place:
            share = np.clip((signals.frame_times(length, rate) - start_s) / ROOM_CHANGE_S, 0, 1)
            heard = echo + signals.per_sample(share, length, rate) * (heard - echo)
        echo = heard

    if scene.movement:
        echo = moving(echo, scene.movement, movement_rng, rate)
    if scene.drift_ppm:
        echo = timing.drifted(echo, scene.drift_ppm, rate)
    if scene.wander_ms:
        echo = timing.wandering(echo, scene.wander_ms, wander_rng, rate)
    echo = timing.delayed(echo, ((0, scene.delay_ms), *sorted(scene.delay_jumps)), rate)
    if scene.volume_changes:
        echo *= signals.steps(scene.volume_changes, length, rate)
    return echo
