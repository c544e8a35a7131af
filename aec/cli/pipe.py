"""`aec pipe`"""

import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from aec.cli import options
from aec.cli.terminal import warn
from aec.errors import AecError

READ_BYTES = 1 << 18


class Format(StrEnum):
    S16LE = "s16le"
    F32LE = "f32le"


def pipe(
    rate: Annotated[int, typer.Option(metavar="HZ", help="The sample rate.")] = 16000,
    format: Annotated[Format, typer.Option(help="The samples, in and out.")] = Format.S16LE,
    far_channels: Annotated[
        int, typer.Option(metavar="N", help="How many channels come before the microphone.")
    ] = 1,
    line_up: Annotated[
        bool, typer.Option("--line-up", help="Take the latency out, as a file wants it.")
    ] = False,
    canceller: options.Canceller = None,
    preset: options.Preset = None,
    no_suppress: options.NoSuppress = False,
) -> None:
    """Read raw interleaved PCM (far end, then microphone) and write the cleaned microphone.

    Each whole 10 ms block on standard input is answered at once on standard output.
    """
    from aec.engine import EchoCanceller
    from aec.live.pcm import PcmFilter

    if sys.stdin.isatty() or sys.stdout.isatty():
        raise AecError("raw audio does not belong on a terminal. Redirect both input and output.")
    engine = EchoCanceller(
        rate,
        canceller=canceller,
        preset=preset,
        suppress=False if no_suppress else None,
        far_channels=far_channels,
        chunk_size=rate // 100,
    )
    pcm = PcmFilter(engine, "<i2" if format is Format.S16LE else "<f4", line_up=line_up)
    sink = sys.stdout.buffer
    while received := os.read(sys.stdin.fileno(), READ_BYTES):
        sink.write(pcm.feed(received))
        sink.flush()
    sink.write(pcm.finish())
    sink.flush()
    for problem in engine.stats.problems:
        warn(problem)
    if pcm.stray_bytes:
        raise AecError("the input ends inside a frame. Check --format and --far-channels.")
