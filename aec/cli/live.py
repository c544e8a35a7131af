"""`aec live`"""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, count, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aec.cli import live_options, options
from aec.errors import AecError

if TYPE_CHECKING:
    import numpy as np

    from aec.audio.files import AudioFile

FILE_GAIN = 0.5  # a mastered file at full scale drives small loudspeakers into distortion


def live(
    far: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Audio to play in a loop, in place of built-in speech."),
    ] = None,
    duration: live_options.Duration = None,
    record: live_options.Record = None,
    no_record: Annotated[bool, typer.Option("--no-record", help="Keep no recording.")] = False,
    input: live_options.Input = None,
    output: live_options.Output = None,
    rate: live_options.Rate = live_options.DEVICE_RATE,
    latency_ms: live_options.Latency = None,
    canceller: options.Canceller = None,
    preset: options.Preset = None,
    no_suppress: options.NoSuppress = False,
    json: options.Json = False,
) -> None:
    """Play audio, cancel its echo in the microphone, meter the result and record it."""
    from aec.audio.files import AudioFile
    from aec.cli.session import Session, discard, duplex_options, keep_playing
    from aec.live.duplex import Duplex
    from aec.live.room import device_room

    if record and no_record:
        raise AecError("--record and --no-record contradict each other. Give one of them.")
    file = AudioFile(far) if far else None
    room = device_room(rate, input, output, latency_ms)
    stereo = file is not None and file.channels == room.output_channels == 2
    duplex = Duplex(
        rate,
        room=room,
        far_channels=2 if stereo else 1,
        record=None if no_record else record or _dated_folder(),
        duration_s=duration,
        on_audio=discard,
        **duplex_options(canceller, preset, no_suppress),
    )
    chunks = _looped(file, rate, stereo) if file else _speech(rate)
    tend = keep_playing(duplex, chunks)
    with Session("aec live", json=json) as session:
        session.run(duplex, tend=tend)


def _speech(rate: int) -> Iterator["np.ndarray"]:
    from aec.simulation.demo import demo_speech

    speech = demo_speech(rate)[0]
    return chain([speech[(speech != 0).argmax() :]], repeat(speech))  # speak from the first block


def _looped(file: "AudioFile", rate: int, stereo: bool) -> Iterator["np.ndarray"]:
    import numpy as np

    def once() -> Iterator[np.ndarray]:
        for chunk in file.chunks(rate):
            yield FILE_GAIN * (chunk if stereo else chunk.mean(axis=1))

    if file.frames < file.rate:  # too short to be worth opening again each time round
        sound = np.concatenate(list(once()))
        if not len(sound):
            raise AecError(f"{file.path} is too short to play. Give a longer file.")
        yield from repeat(np.concatenate([sound] * (rate // len(sound) + 1)))
    while True:
        yield from once()


def _dated_folder() -> Path:
    name = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    folders = (Path("recordings", name if n == 1 else f"{name}_{n}") for n in count(1))
    return next(folder for folder in folders if not folder.exists())
