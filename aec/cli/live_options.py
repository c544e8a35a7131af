"""Options that the commands which run in real time share."""

from pathlib import Path
from typing import Annotated

import typer

DEVICE_RATE = 48000  # what sound cards and servers run at, so that nothing is resampled

Duration = Annotated[
    float | None, typer.Option("--duration", metavar="SECONDS", help="Stop after this long.")
]
Input = Annotated[
    str | None, typer.Option("--input", metavar="NAME", help="Part of the microphone's name.")
]
Output = Annotated[
    str | None, typer.Option("--output", metavar="NAME", help="Part of the loudspeaker's name.")
]
Latency = Annotated[
    float | None,
    typer.Option("--latency-ms", metavar="MS", help="Device buffering. Raise it against dropouts."),
]
Rate = Annotated[int, typer.Option("--rate", metavar="HZ", help="The sample rate.")]
Record = Annotated[
    Path | None, typer.Option("--record", metavar="DIR", help="The folder to record in.")
]
