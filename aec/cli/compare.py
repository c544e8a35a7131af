"""`aec compare`"""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aec.cli import batch, options
from aec.cli.terminal import console, print_json, printable, warn
from aec.errors import AecError

if TYPE_CHECKING:
    from aec.bench.clips import Clip
    from aec.bench.results import Comparison, Failure


class Scenario(StrEnum):
    FAR_ONLY = "far-only"
    DOUBLE_TALK = "double-talk"
    NEAR_ONLY = "near-only"


def compare(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="FAR|FOLDER",
            help="What was played; or a recording, a folder of pairs, or one file with both.",
        ),
    ],
    mic: batch.Mic = None,
    near: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The clean near end, for the true ERLE."),
    ] = None,
    canceller: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this one. Repeat for more; `none` is a baseline."),
    ] = None,
    preset: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FILE", help="The settings. Repeat to rank presets."),
    ] = None,
    no_suppress: options.NoSuppress = False,
    scenario: Annotated[
        Scenario | None, typer.Option(help="Who talks, where the names do not say.")
    ] = None,
    mic_channel: batch.MicChannel = None,
    far_channel: batch.FarChannels = None,
    no_line_up: batch.NoLineUp = False,
    no_mos: Annotated[bool, typer.Option("--no-mos", help="Skip AECMOS, to save time.")] = False,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Processes. Default: one a core.")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a row for each clip and canceller.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report with plots and players.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Rank cancellers and presets on a pair, a recording or a folder."""
    from aec.audio.outputs import check_output
    from aec.bench import aecmos, tables
    from aec.bench.contestants import choose_contestants
    from aec.bench.runner import compare_clips, usable_cores

    clips, unpaired = _find(source, mic, near)
    clips = [
        replace(
            clip,
            scenario=scenario.value if scenario else clip.scenario,
            line_up=clip.line_up and not no_line_up,
            far_channels=tuple(far_channel or ()),
            mic_channel=mic_channel,
        )
        for clip in clips
    ]
    inputs = [*(path for clip in clips for path in clip.paths), *map(Path, preset or ())]
    for output in filter(None, (csv, html)):
        check_output(output, inputs)
    if csv and html and csv.resolve() == html.resolve():
        raise AecError(f"--csv and --html both name {csv}. Give each its own file.")
    contestants = choose_contestants(
        canceller or (), preset or (), suppress=False if no_suppress else None
    )

    with batch.progress_bar("Comparing") as show:
        comparison = compare_clips(
            clips,
            contestants,
            workers=jobs or usable_cores(),
            with_mos=not no_mos and aecmos.is_installed(),
            illustrated=html is not None,
            show=show,
        )
    comparison.failures[:0] = unpaired
    for failure in comparison.failures:
        warn(failure if source.is_dir() or failure.canceller else failure.message)
    for clip in comparison.clips:
        for problem in sorted(clip.problems):
            warn(f"{clip.name}: {problem}")
    if comparison.clips:
        if json:
            print_json(tables.as_json(comparison))
        else:
            _print_tables(comparison)
        _write_files(comparison, csv, html)
    if comparison.failures:
        raise typer.Exit(1)


def _find(
    source: Path, mic: Path | None, near: Path | None
) -> tuple[list["Clip"], list["Failure"]]:
    from aec.bench.clips import Clip, find_clips, scenario_of

    if mic is not None or not source.is_dir():
        named = mic or source
        return [Clip(named.name, source, mic, near, scenario=scenario_of(named))], []
    clips, unpaired = find_clips(source)
    if near and len(clips) > 1:
        raise AecError("--near fits one pair only. In a folder, name each one NAME_near.wav.")
    return [replace(clip, near=near or clip.near) for clip in clips], unpaired


def _print_tables(comparison: "Comparison") -> None:
    from rich import box
    from rich.table import Table

    from aec.bench.tables import legend, summary_tables

    terminal = console()
    for text in summary_tables(comparison):
        # Ten columns of figures fit in 80 only with single spaces between them.
        gap = 0 if len(text.headings) > 10 else 1
        table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, gap), show_edge=False, pad_edge=False)
        for index, heading in enumerate(text.headings):
            if index == 1:
                table.add_column(heading, overflow="fold")
            else:
                table.add_column(heading, justify="right", no_wrap=True)
        for index, row in enumerate(text.rows):
            table.add_row(*map(printable, row), style="bold green" if index == 0 else None)
        terminal.print(printable(text.title), style="bold")
        terminal.print(table, *map(printable, text.notes), sep="\n")
        terminal.print()
    terminal.print(legend(comparison), style="dim")


def _write_files(comparison: "Comparison", csv: Path | None, html: Path | None) -> None:
    from aec.audio.outputs import whole_text_file
    from aec.bench.report import html_report
    from aec.bench.tables import write_csv

    if csv:
        with whole_text_file(csv) as file:
            write_csv(comparison, file)
    if html:
        with whole_text_file(html) as file:
            file.write(html_report(comparison))
