"""The `aec` command. Each command's module imports its heavy parts only when it runs."""

import logging
import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from aec.cli.terminal import warn
from aec.errors import AecError

COMMANDS = (
    "demo", "live", "call", "replay", "compare", "pipe", "simulate", "devices", "presets", "papers"
)  # fmt: skip


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="A real-time acoustic echo canceller. Start with `aec demo`.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name in COMMANDS:
        if find_spec(f"aec.cli.{name}"):
            app.command()(getattr(import_module(f"aec.cli.{name}"), name))
    app.callback()(lambda: None)
    return app


def main() -> None:
    notices = logging.StreamHandler()
    notices.setFormatter(logging.Formatter("aec: %(message)s"))
    logging.getLogger("aec").addHandler(notices)
    logging.getLogger("aec").setLevel(logging.INFO)
    try:
        build_app()(prog_name="aec")
    except (AecError, OSError) as error:
        warn(error)
        sys.exit(1)
