"""`aec papers`"""

from dataclasses import asdict
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aec.cli import batch, options
from aec.cli.terminal import console, print_json, printable, warn
from aec.errors import AecError

if TYPE_CHECKING:
    from aec.papers.experiments.report import Claim

DEFAULT_FOLDER = "aec-papers"


def papers(
    only: Annotated[
        list[str] | None,
        typer.Option(
            "--only",
            metavar="NAME",
            help="mcc-1 to mcc-6, density-3-4, or density-5 to density-7. Repeat for more.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            help=f"The folder for the figures. By default a new one, {DEFAULT_FOLDER}.",
        ),
    ] = None,
    no_figures: Annotated[bool, typer.Option("--no-figures", help="Write no files.")] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Draws other signals.")] = 0,
    runs: Annotated[
        int | None,
        typer.Option(
            min=1, max=1000, metavar="N", help="Monte Carlo runs, in place of the papers'."
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Rerun both papers' experiments and test their claims."""
    from aec.papers.experiments.catalogue import EXPERIMENTS
    from aec.papers.experiments.report import Trials

    names = list(dict.fromkeys(only or EXPERIMENTS))
    for name in names:
        if name not in EXPERIMENTS:
            raise AecError(f"there is no experiment {name}. Choose from {', '.join(EXPERIMENTS)}.")
    if no_figures and output:
        raise AecError("--no-figures leaves nothing for --output. Drop one of them.")
    figures = {} if no_figures else _figure_paths(output, names)

    claims = {}
    with batch.progress_bar("Experiments") as show:
        for name in names:
            report = EXPERIMENTS[name].run(Trials(seed, runs))
            claims[name] = report.claims
            if figures:
                from aec.papers.experiments.figures import save

                save(report.panels, figures[name])
            show(len(claims) / len(names))

    if json:
        results = [
            {
                "name": name,
                "title": EXPERIMENTS[name].title,
                "figure": str(figures[name]) if figures else None,
                "claims": [asdict(claim) for claim in claims[name]],
            }
            for name in names
        ]
        print_json({"seed": seed, "runs": runs, "experiments": results})
        return
    _print_claims({f"{name}: {EXPERIMENTS[name].title}": claims[name] for name in names})
    if figures:
        print(printable(f"Figures are in {figures[names[0]].parent}"))


def _figure_paths(folder: Path | None, names: list[str]) -> dict[str, Path]:
    """Where each figure will go, settled before the work starts. Empty without matplotlib."""
    if not find_spec("matplotlib"):
        warn("no figures without matplotlib. To get them, run `pip install matplotlib`.")
        return {}
    if folder is None:
        choices = (Path(f"{DEFAULT_FOLDER}-{n}" if n > 1 else DEFAULT_FOLDER) for n in count(1))
        folder = next(choice for choice in choices if not choice.exists())
    paths = {name: folder / f"{name}.png" for name in names}
    for path in paths.values():
        if path.exists():
            raise AecError(f"{path} exists. Remove it, or give --output another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AecError(
            f"cannot make the folder {folder}: {error.strerror}. Give --output another."
        ) from error
    return paths


def _print_claims(sections: dict[str, list["Claim"]]) -> None:
    from rich.table import Table
    from rich.text import Text

    terminal = console()
    for heading, claims in sections.items():
        table = Table.grid(padding=(0, 1))
        table.add_column(min_width=len("  fails"))
        for claim in claims:
            verdict = Text("  holds", "green") if claim.holds else Text("  fails", "red")
            table.add_row(verdict, claim.statement)
            table.add_row("", Text(claim.measured, "cyan"))
            if claim.note:
                table.add_row("", Text(claim.note, "dim"))
        terminal.print(Text(heading, "bold"), table, "")
    verdicts = [claim.holds for claims in sections.values() for claim in claims]
    print(f"{sum(verdicts)} of {len(verdicts)} claims hold.")
