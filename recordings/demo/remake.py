"""Remake the demo audio. From the project's root: python -m recordings.demo.remake"""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from aec.simulation.demo import demo_take
from aec.simulation.signals import at_level, fit
from training import voices

FOLDER = Path(__file__).parent
RATE = 16000
SECONDS = 20
LEVEL_DBFS = -23
PAUSE_S = 0.3
FAR = """\
Hello, this is the far end of the call, playing through your loudspeaker.
The microphone hears me again a moment later, together with the whole room.
Watch the meter while the filter learns that path.
You can talk over me at any time, and your voice should stay.
If the laptop moves, the filter simply learns again."""
TALKER = """\
Sorry, may I interrupt?
I have a quick question.
I am sitting right here in the room, close to the microphone.
We are both speaking at once, which usually makes things difficult.
Can you still follow every word that I say?
Good, then let us carry on with the meeting."""


def write_speech(name: str, voice: str, text: str) -> None:
    """Speak the text at the pace that makes it fill the file."""
    speak = voices.piper_speaker(voice)
    sentences = text.splitlines()
    speaking_s = SECONDS - PAUSE_S * (len(sentences) + 2)
    pause = np.zeros(round(PAUSE_S * voices.RATE), np.float32)
    pace = 1.0
    while True:
        spoken = [speak(sentence, pace) for sentence in sentences]
        excess = sum(map(len, spoken)) / voices.RATE / speaking_s
        if 0.96 < excess < 1.01:
            break
        pace *= excess
    speech = np.concatenate([piece for sentence in spoken for piece in (pause, sentence)])
    speech = fit(soxr.resample(speech, voices.RATE, RATE), SECONDS * RATE)
    soundfile.write(FOLDER / name, at_level(speech, LEVEL_DBFS, RATE), RATE)


if __name__ == "__main__":
    ljspeech, john, _ = voices.PIPER_VOICES
    write_speech("far.flac", ljspeech, FAR)
    write_speech("talker.flac", john, TALKER)
    take = demo_take(RATE)
    soundfile.write(FOLDER / "mic.flac", take.mic, RATE)
    soundfile.write(FOLDER / "near.flac", take.voice, RATE)
