"""Synthesise speech, since voice agents talk with such voices. Needs the program espeak-ng."""

import io
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE = 22050
# Each voice's path in rhasspy/piper-voices, and how many files it speaks.
PIPER_VOICES = {
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium": 6,
    "en/en_US/john/medium/en_US-john-medium": 6,
    "en/en_GB/cori/high/en_GB-cori-high": 2,
}
ESPEAK_VOICES = ("en-us", "en-gb+f3", "en-us+f2", "en-gb+m3")
SENTENCES_PER_FILE = 9
SENTENCES = """\
Good morning, how can I help you today?
Your parcel left the depot at six and should reach you before noon.
Sorry, I didn't catch that. Could you say it once more?
There are three trains this evening, and the fastest takes fifty minutes.
Sure!
I have moved your appointment to Thursday the twelfth, at a quarter past four.
Expect showers in the west, with a fresh breeze and a high of fourteen degrees.
First chop the onions, then fry them gently until they turn golden.
Would you like me to send a copy of the receipt?
The balance on that account is two hundred and eighty six pounds.
Okay, one moment.
At the next junction, keep left and follow the signs for the harbour.
That's a good question, and the short answer is that nobody knows for certain.
Please hold the power switch for five seconds, until the light flashes blue.
Which of those sounds best?
Bees share the position of flowers through a dance that points away from the sun.
I found several shops nearby, but just one of them is open on Sundays.
No problem. Is there anything else?
Your usual table by the window is free, shall I book it for eight?
The meeting was shorter than planned, because everyone agreed on the budget.
Hmm, let me check.
A glacier moves only a few metres a year, yet it can carve out a whole valley.
Thanks for waiting. A colleague will join us very shortly.
The code is seven, three, zero, nine, four, one.
Oh, that is wonderful news, congratulations!
If the noise comes back, switch the machine off and give us a call.
You have two new messages and a reminder to water the plants.
Measure twice, mark the edge with a sharp pencil, and saw slowly.
Yes, exactly.
Goodbye, and enjoy the rest of your journey.""".splitlines()

Speaker = Callable[[str, float], np.ndarray]


def piper_speaker(path: str) -> Speaker:
    """A function from a text and a pace (1 is normal) to speech at `RATE`."""
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    files = (hf_hub_download("rhasspy/piper-voices", path + end) for end in (".onnx", ".onnx.json"))
    voice = PiperVoice.load(*files)

    def speak(text: str, pace: float) -> np.ndarray:
        chunks = voice.synthesize(text, SynthesisConfig(length_scale=1 / pace))
        speech = np.concatenate([chunk.audio_float_array for chunk in chunks])
        return soxr.resample(speech, voice.config.sample_rate, RATE)

    return speak


def espeak_speaker(name: str) -> Speaker:
    def speak(text: str, pace: float) -> np.ndarray:
        command = ["espeak-ng", "--stdout", "-v", name, "-s", str(round(165 * pace)), text]
        wav = subprocess.run(command, capture_output=True, check=True).stdout
        speech, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
        return soxr.resample(speech, rate, RATE)

    return speak


def write_voice(speak: Speaker, path: Path, rng: np.random.Generator) -> None:
    pace = rng.uniform(0.85, 1.25)
    pieces = []
    for text in rng.choice(SENTENCES, SENTENCES_PER_FILE, replace=False):
        pieces += [speak(str(text), pace), np.zeros(round(rng.uniform(0.05, 0.5) * RATE))]
    soundfile.write(path, 0.7 * np.concatenate(pieces), RATE)


def write_voices(destination: Path, seed: int) -> None:
    folder = destination.with_suffix(".partial")
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for name in ESPEAK_VOICES:
        write_voice(espeak_speaker(name), folder / f"espeak-{name}.flac", rng)
    for path, count in PIPER_VOICES.items():
        speak = piper_speaker(path)
        for index in range(count):
            write_voice(speak, folder / f"{Path(path).name}-{index}.flac", rng)
    folder.rename(destination)
