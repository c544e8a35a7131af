"""The `aec` command. Each command's module imports its heavy parts only when it runs."""

import io
import logging
import sys
from importlib import import_module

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
        app.command()(getattr(import_module(f"aec.cli.{name}"), name))
    return app


class _Notices(logging.Handler):
    """Shows the library's log as the command's own warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows' code pages lack most characters
        sys.stdout.reconfigure(errors="backslashreplace")
    log, notices = logging.getLogger("aec"), _Notices()
    log.addHandler(notices)
    log.setLevel(logging.INFO)
    try:
        build_app()(prog_name="aec")
    except (AecError, OSError) as error:
        warn(error)
        sys.exit(1)
    finally:
        log.removeHandler(notices)
