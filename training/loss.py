"""What a gain costs: echo that can still be heard, and voice or background that is lost."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from aec.suppressor.bands import BANDS
from aec.suppressor.network import BACKGROUND_SHARE, GAIN

COSTS = "echo", "lost voice", "lost background", "leaks in pauses", "background share"
LOUDNESS_EXPONENT = 0.2  # of power
ECHO_WEIGHT = 2.0
VOICE_MASKING, NOISE_MASKING = 0.3, 0.05  # echo this far under them starts to vanish
INAUDIBLE = 1e-9  # per band, against a voice
WAVEFORM_WEIGHT = 0.4  # loudness alone hardly minds a gain of 0.7
BACKGROUND_WEIGHT = 0.1  # low, as steady background is put back
LEAK_WEIGHT = 0.007  # per neper by which a frame's echo stands over all else in it
SHARE_WEIGHT = 0.003  # of the cross-entropy of the background's share in a band
BAND_WEIGHTS = torch.tensor([1.0] * (BANDS - 4) + [3.0] * 4)  # the four above 8 kHz are wide
FAINT = 1e-6  # per frame, against a voice


def _loudness(power: Tensor) -> Tensor:
    return torch.exp(LOUDNESS_EXPONENT * torch.log(power))  # several times faster than pow


def costs(logits: Tensor, log_powers: Tensor) -> Tensor:
    """The mean of each of the COSTS."""
    voice, noise, echo = (part.exp() for part in log_powers.split(BANDS, dim=-1))
    gain = logsigmoid(logits[GAIN]).clamp(min=-12).exp()
    power_gain, cut = gain.square(), (1 - gain).square()
    kept_voice, kept_echo, floor = power_gain * voice, power_gain * echo, noise + INAUDIBLE

    masker = VOICE_MASKING * kept_voice + (NOISE_MASKING * noise + INAUDIBLE)
    heard = (_loudness(kept_echo + masker) - _loudness(masker)).square()
    whole, room = _loudness(voice + floor), _loudness(floor)
    lost = (whole - _loudness(kept_voice + floor)).square()
    lost = lost + cut * (WAVEFORM_WEIGHT * (whole.square() - room.square()))
    noise_share = noise / (voice + echo + noise)
    leak = torch.log1p(kept_echo.sum(-1) / ((voice + noise).sum(-1) + FAINT))
    return torch.stack(
        [
            ECHO_WEIGHT * (BAND_WEIGHTS * heard).mean(),
            (BAND_WEIGHTS * lost).mean(),
            BACKGROUND_WEIGHT * (cut * room.square()).mean(),
            LEAK_WEIGHT * leak.mean(),
            SHARE_WEIGHT * binary_cross_entropy_with_logits(logits[BACKGROUND_SHARE], noise_share),
        ]
    )
