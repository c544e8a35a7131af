"""A far end and a microphone, from two files or from the channels of one."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from aec.audio.files import CHUNK_FRAMES, AudioFile
from aec.audio.outputs import StrPath
from aec.engine import HIGHEST_RATE_HZ, LOWEST_RATE_HZ
from aec.errors import AecError

CHANNEL_SURVEY_S = 60
UNPLUGGED_DB = 20  # a channel this far under the loudest is taken to have no microphone
LOUDEST = 16  # times full scale; a float file may pass 1, but no sound does by this much
GLITCH_SHARE = 0.01

log = logging.getLogger(__name__)


class FilePair:
    """Both signals at the microphone's rate. Channels count from 1.

    With one file, the far end is channel 1 and the microphone channel 2 unless told otherwise.
    """

    def __init__(
        self,
        far: StrPath,
        mic: StrPath | None = None,
        *,
        far_channels: Sequence[int] = (),
        mic_channel: int | None = None,
    ) -> None:
        self.far = AudioFile(far)
        self.mic = self.far if mic is None else AudioFile(mic)
        self.rate, self.frames = self.mic.rate, self.mic.frames
        if not LOWEST_RATE_HZ <= self.rate <= HIGHEST_RATE_HZ:
            raise AecError(
                f"{self.mic.path} has an unsupported sample rate, {self.rate} Hz. "
                f"Resample it to between {LOWEST_RATE_HZ} and {HIGHEST_RATE_HZ} Hz."
            )
        if mic is None:
            far_channels, mic_channel = _shared_channels(self.far, far_channels, mic_channel)
        far_channels = far_channels or range(1, self.far.channels + 1)
        self._far_columns = [_column(self.far, channel) for channel in far_channels]
        self.far_channels = len(self._far_columns)
        self.mic_channel = _first_live_channel(self.mic) if mic_channel is None else mic_channel
        self._mic_column = _column(self.mic, self.mic_channel)

    def mic_chunks(self) -> Iterator[np.ndarray]:
        """Float32 arrays of shape (frames,)."""
        return (chunk[:, self._mic_column].copy() for chunk in _checked(self.mic, self.rate))

    def far_chunks(self) -> Iterator[np.ndarray]:
        """Float32 arrays of shape (frames, channels), of the far file's own duration."""
        return (chunk.take(self._far_columns, axis=1) for chunk in _checked(self.far, self.rate))


def _checked(file: AudioFile, rate: int) -> Iterator[np.ndarray]:
    """Drops stray wild samples, and refuses floats that were saved at an integer's scale."""
    for chunk in file.chunks(rate):
        wild = np.abs(chunk) > LOUDEST
        if wild.sum() > GLITCH_SHARE * CHUNK_FRAMES:
            raise AecError(
                f"{file.path} has samples of {np.abs(chunk).max():g}, where full scale is 1. "
                "Scale it down, by 32768 if it came from 16-bit integers."
            )
        chunk[wild] = 0
        yield chunk


def _shared_channels(
    file: AudioFile, far: Sequence[int], mic: int | None
) -> tuple[Sequence[int], int]:
    channels = range(1, file.channels + 1)
    if file.channels == 1:
        raise AecError(f"{file.path} has one channel. Give the far end's file, then the mic's.")
    if mic is None:
        rest = [channel for channel in channels if channel not in (far or [1])]
        if len(rest) != 1:
            raise AecError(
                f"{file.path} has {file.channels} channels. "
                "Say which is the microphone with --mic-channel."
            )
        mic = rest[0]
    if mic in far:
        raise AecError(f"channel {mic} cannot be both far end and microphone. Name another.")
    return far or [channel for channel in channels if channel != mic], mic


def _column(file: AudioFile, channel: int) -> int:
    if not 1 <= channel <= file.channels:
        raise AecError(f"{file.path} has no channel {channel}. Choose from 1 to {file.channels}.")
    return channel - 1


def _first_live_channel(file: AudioFile) -> int:
    """One channel, since a mix of several microphones would comb-filter the voice."""
    if file.channels == 1:
        return 1
    survey = islice(file.chunks(), CHANNEL_SURVEY_S * file.rate // CHUNK_FRAMES)
    power = np.sum([chunk.var(axis=0, dtype=float) for chunk in survey], axis=0)
    channel = 1 + int(np.argmax(power >= power.max() * 10 ** (-UNPLUGGED_DB / 10)))
    log.info(
        "%s has %d channels; using channel %d. --mic-channel chooses another.",
        file.path,
        file.channels,
        channel,
    )
    return channel
