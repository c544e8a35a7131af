import numpy as np
import pytest
import soundfile

from aec.simulation.demo import demo_speech
from aec.simulation.room import room_response


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0)
    far, near = demo_speech(16000)
    files = {
        "speech/long": (far, 16000),
        "speech/short": (near[:24000], 16000),
        "speech48/full": (demo_speech(48000)[1], 48000),
        "voices/agent": (near, 22050),
        "noise/steady": (0.1 * rng.standard_normal(16000), 16000),
        "noise/transient": (far, 48000),
        "music/tone": (0.5 * np.sin(np.arange(48000) / 10), 48000),
        "rooms/room": (room_response(rng, 48000), 48000),
    }
    for name, (samples, rate) in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        soundfile.write(folder / f"{name}.wav", samples, rate)
    return folder
