"""WebRTC and SpeexDSP cancel, and come out in time, at every rate."""

import numpy as np
import pytest
import soxr
from scipy.signal import correlate

from aec import cancel
from aec.cancellers import registry

PEERS = [
    pytest.param(name, marks=pytest.mark.skipif(name not in registry.available(), reason="absent"))
    for name in ("webrtc", "speex")
]


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (16000, 2), (22050, 1), (48000, 1)])
def test_it_cancels(take, name, rate, channels):
    echo, far = (soxr.resample(x, 16000, rate) for x in (take.echo + take.noise, take.far))
    out = cancel(echo, np.tile(far[:, None], channels), rate, canceller=name)
    assert out[-2 * rate :].std() < echo[-2 * rate :].std() / 4


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("rate", [8000, 16000, 22050, 32000, 44100, 48000, 96000])
def test_its_latency_is_what_it_says(name, rate):
    noise = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)
    mic = soxr.resample(noise, 8000, rate)
    out = cancel(mic, 0 * mic, rate, canceller=name)
    lag = correlate(out, mic).argmax() - (len(mic) - 1)
    assert abs(lag) <= rate / 16000
