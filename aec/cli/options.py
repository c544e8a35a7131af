"""Options that several commands share."""

from typing import Annotated

import typer

Canceller = Annotated[
    str | None,
    typer.Option(
        "--canceller", metavar="NAME", help="mcc-newton (default), density, nlms or a plug-in."
    ),
]
Preset = Annotated[
    str | None,
    typer.Option("--preset", metavar="NAME|FILE", help="One of `aec presets`, or a TOML file."),
]
NoSuppress = Annotated[bool, typer.Option("--no-suppress", help="Run the linear canceller only.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
