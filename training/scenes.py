"""Random scenes for training the suppressor: who talks when, through what, and how loudly."""

import numpy as np
from msgspec.structs import replace

from aec.simulation import signals
from aec.simulation.loudspeaker import Loudspeaker
from aec.simulation.microphone import Microphone
from aec.simulation.scene import Take, render
from aec.simulation.signals import amplitude, convolve
from training.corpus import Clip, Corpus
from training.devices import draw_device, draw_faults
from training.sounds import Dice, Sounds, Spans

RATE_SHARES = {16000: 75, 48000: 22, 8000: 3}
TALK_SHARES = {"far only": 21, "near only": 6, "double talk": 37, "turns": 15, "phases": 21}
LINEAR_SHARE = 0.25
HEADSET_SHARE = 0.09
LOUDEST_NOISE_DBFS = -26


def draw_take(corpus: Corpus, rng: np.random.Generator, seconds: float = 20) -> tuple[int, Take]:
    """A random scene with a mono far end, and its rate. The ideal output is `voice + noise`."""
    dice = Dice(rng)
    rate = dice.weighted(RATE_SHARES)
    sounds = Sounds(corpus, dice, rate, round(seconds * rate))
    faults = set() if dice.chance(LINEAR_SHARE) else draw_faults(dice)
    band_hz = dice.sometimes(0.3, dice.between(0.3, 0.48) * rate, np.inf)
    device = draw_device(dice, faults, rate, seconds, band_hz)

    far_spans, near_spans = _conversation(dice, seconds)
    far_talker = sounds.talker(synthetic_share=0.17)
    near_talker = dice.sometimes(0.04, far_talker, sounds.talker(synthetic_share=0.06))
    far_dbfs, echo_dbfs, voice_dbfs = _levels(dice)
    if far_spans:
        far = _far_end(sounds, far_talker, far_spans) * amplitude(far_dbfs)
        headset = dice.chance(HEADSET_SHARE)
    else:
        far, headset = _idle_far_end(sounds), dice.chance(0.5)
    if dice.chance(0.15):
        far += sounds.white_noise() * amplitude(dice.between(-110, -80))
    near = _near_end(sounds, near_talker, near_spans, band_hz) if near_spans else None

    # In some scenes the noise is set against the echo alone, and may bury a quiet voice.
    source_dbfs = voice_dbfs if headset or not far_spans else echo_dbfs
    if near_spans:
        source_dbfs = dice.sometimes(0.6, min(source_dbfs, voice_dbfs), source_dbfs)
    margin_db = dice.weighted({(3, 15): 16, (15, 42): 62, (42, 75): 22}) if faults else (30, 80)
    noise_dbfs = min(source_dbfs - dice.between(*margin_db), LOUDEST_NOISE_DBFS)
    scene = replace(
        device,
        echo_db=None if headset else echo_dbfs - far_dbfs,
        voice_dbfs=voice_dbfs,
        noise_dbfs=noise_dbfs,
        clicks_per_s=dice.sometimes(0.1, dice.log_between(0.1, 5)),
        click_dbfs=source_dbfs + dice.between(-15, 15),
    )
    take = render(
        scene,
        far.clip(-1, 1),
        near,
        noise=_background(sounds, band_hz, source_dbfs - noise_dbfs),
        responses=_echo_rooms(sounds, faults, 1 + len(scene.room_changes_s)),
    )
    return rate, take


def _conversation(dice: Dice, seconds: float) -> tuple[Spans, Spans]:
    """When the far end talks, and when the near end does."""
    start_s = dice.weighted({0: 25, dice.between(0.1, 1.5): 60, dice.between(1.5, 5): 15})
    start_s = min(start_s, seconds / 4)
    whole = [(start_s, seconds)]
    match dice.weighted(TALK_SHARES):
        case "far only":
            return whole, []
        case "near only":
            return [], whole
        case "double talk":
            joins_s = dice.sometimes(0.45, dice.between(0, 1.5), dice.between(0.1, 0.5) * seconds)
            leaves_s = dice.sometimes(0.3, dice.between(0.65, 0.9) * seconds, seconds)
            return whole, [(joins_s, leaves_s)]
        case "turns":
            return _turns(dice, start_s, seconds)
    return _phases(dice, start_s, seconds)


def _turns(dice: Dice, start_s: float, seconds: float) -> tuple[Spans, Spans]:
    """Turns that may overlap, with a listener who puts in a word."""
    spans: tuple[Spans, Spans] = [], []
    side = int(dice.chance(0.25))
    while start_s < seconds:
        end_s = start_s + dice.between(1.5, 6)
        spans[side].append((start_s, min(end_s, seconds)))
        side = 1 - side
        if dice.chance(0.5):
            word_s = dice.between(start_s, end_s - 1)
            spans[side].append((word_s, min(word_s + dice.between(0.3, 1), seconds)))
        start_s = end_s + dice.between(-1, 1)
    return spans


def _phases(dice: Dice, start_s: float, seconds: float) -> tuple[Spans, Spans]:
    """Long stretches of each kind, so that what was learned must outlast a silent far end."""
    far: Spans = []
    near: Spans = []
    phase = dice.weighted({"far": 7, "near": 2, "both": 1})
    while start_s < seconds:
        end_s = min(start_s + dice.between(2.5, 9), seconds)
        if phase in ("far", "both"):
            far.append((start_s, end_s))
        if phase in ("near", "both"):
            near.append((start_s, end_s))
        start_s = end_s
        phase = dice.weighted({"far": 2, "near": 3, "both": 4, "nobody": 1} | {phase: 0})
    return far, near


def _levels(dice: Dice) -> tuple[float, float, float]:
    """Of the far end, the echo and the voice, in dBFS."""
    far = dice.sometimes(0.12, dice.between(-52, -9), dice.around(-23, 4.5))
    echo = dice.sometimes(0.2, dice.between(-58, -5), dice.around(-26, 7))
    echo = min(max(echo, far - 38), far + 28, -5)
    voice = echo + dice.sometimes(0.55, dice.between(-20, 20), dice.around(1, 6))
    if echo > -26:  # a loudspeaker right beside the microphone
        voice = dice.sometimes(0.1, echo - dice.between(18, 36), voice)
    if echo < -45:
        voice = dice.sometimes(0.5, dice.around(-28, 6), voice)
    return far, echo, min(max(voice, -60), -11)


def _far_end(sounds: Sounds, talker: Clip, spans: Spans) -> np.ndarray:
    """Speech or music, with the room, noise and processing of the other end of the call."""
    dice, rate = sounds.dice, sounds.rate
    in_turn = np.zeros(sounds.length, bool)
    for start_s, end_s in spans:
        in_turn[round(start_s * rate) : round((end_s + 0.3) * rate)] = True
    content = dice.weighted({"speech": 86, "music": 7, "speech over music": 3, "two talkers": 4})
    if content == "music":
        far = sounds.music() * in_turn
    else:
        far = sounds.speech(talker, spans, treble_share=0.6)
    if content == "speech over music":
        far += sounds.levelled(sounds.music()) * in_turn * amplitude(dice.between(-20, -3))
    if content == "two talkers":
        far += sounds.speech(sounds.talker(0), spans, treble_share=0.6)
    if dice.chance(0.3):
        far = convolve(far, sounds.room(dice.between(0.2, 0.9), dice.between(-3, 12)))
    far = sounds.levelled(sounds.coloured(far) if dice.chance(0.7) else far)
    if dice.chance(0.6):
        noise = sounds.steady_noise() * amplitude(-dice.between(4, 50))
        far += noise * dice.sometimes(0.4, in_turn, np.float32(1))
    if dice.chance(0.05):
        far += sounds.transient_noise() * amplitude(dice.between(-20, 0))
    if dice.chance(0.12):
        far = Loudspeaker(compression_ratio=dice.between(1.5, 5)).play(far, dice.rng, rate)
    if dice.chance(0.12):
        gate = Microphone(gate_db=dice.between(-35, -15), gate_depth_db=dice.between(20, 120))
        silence = np.zeros_like(far)
        far = gate.hear(silence, far, silence, dice.rng, rate)[1]
    return sounds.levelled(far)


def _idle_far_end(sounds: Sounds) -> np.ndarray:
    """Digital silence, or the noise of a line on which nobody talks."""
    dice = sounds.dice
    if dice.chance(0.25):
        return np.zeros(sounds.length, np.float32)
    noise = sounds.steady_noise()
    if dice.chance(0.3):
        noise += sounds.transient_noise() * amplitude(dice.between(0, 15))
    if dice.chance(0.3):  # somebody murmurs in the other room
        spans = [(0.0, sounds.length / sounds.rate)]
        murmur = sounds.levelled(sounds.speech(sounds.talker(0), spans, treble_share=0.3))
        noise = (noise + murmur * amplitude(dice.between(0, 15))) / 3
    return noise * amplitude(dice.sometimes(0.25, dice.between(-48, -28), dice.between(-80, -48)))


def _near_end(sounds: Sounds, talker: Clip, spans: Spans, band_hz: float) -> np.ndarray:
    dice = sounds.dice
    near = sounds.speech(talker, spans, treble_share=0.85)
    if dice.chance(0.6):
        near = convolve(near, sounds.room(dice.between(0.15, 0.8), dice.between(-3, 15)))
    return sounds.coloured(near, band_hz) if dice.chance(0.85) else near


def _background(sounds: Sounds, band_hz: float, headroom_db: float) -> np.ndarray:
    dice = sounds.dice
    noise = sounds.steady_noise()
    if dice.chance(0.12):
        noise += sounds.transient_noise() * amplitude(dice.between(0, min(headroom_db, 20)))
    if band_hz < np.inf:
        noise = convolve(noise, signals.tone_filter(dice.rng, sounds.rate, high_hz=band_hz))
    return noise


def _echo_rooms(sounds: Sounds, faults: set[str], count: int) -> list[np.ndarray]:
    """The first echo path, and one for each change: small like a tilted lid, or complete."""
    dice = sounds.dice
    if "long reverberation" in faults:
        reverb_s, direct_db = dice.between(0.7, 1.6), dice.between(-10, 4)
    else:
        reverb_s, direct_db = dice.log_between(0.12, 0.7), dice.between(-5, 16)
    rooms = [sounds.room(reverb_s, direct_db)]
    while len(rooms) < count:
        other = sounds.room(reverb_s, direct_db)
        kept = signals.fit(rooms[-1], len(other)) * dice.sometimes(0.5, dice.log_between(0.7, 5))
        rooms.append((other + kept) / np.linalg.norm(other + kept))
    return rooms
