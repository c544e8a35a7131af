"""Finding pairs and recordings in a folder, and what their names say about them."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from aec.audio.pair import FilePair
from aec.audio.recording import is_recording
from aec.bench.results import Failure
from aec.errors import AecError

AUDIO_SUFFIX = re.compile(r"\.(aif[cf]?|au|caf|flac|m4a|mp3|og[ag]|opus|rf64|sph|w64|wav)", re.I)
ROLE = re.compile(r"(?P<stem>.*[-_. ]|)(?P<role>mic|far|lpb|near|echo)", re.IGNORECASE)
SCENARIOS = {
    "far-only": "far.?only|far.?end.?single.?talk",
    "double-talk": "double.?talk",
    "near-only": "near.?only|near.?end.?single.?talk",
}


@dataclass(frozen=True)
class Clip:
    name: str
    far: Path
    mic: Path | None  # None when both signals are channels of `far`
    near: Path | None = None
    echo: Path | None = None
    scenario: str | None = None
    line_up: bool = True
    far_channels: tuple[int, ...] = ()
    mic_channel: int | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.far, self.mic, self.near, self.echo) if path]

    def open(self) -> FilePair:
        return FilePair(
            self.far, self.mic, far_channels=self.far_channels, mic_channel=self.mic_channel
        )


def scenario_of(path: Path) -> str | None:
    """From the file's name, or else from its folder's."""
    for scenario, pattern in SCENARIOS.items():
        if re.search(f"(?<![a-z])({pattern})", path.stem.lower()):
            return scenario
    folder = path.absolute().parent.name.lower()
    for scenario, pattern in SCENARIOS.items():
        if re.fullmatch(f"({pattern})(.with.movement)?", folder):
            return scenario
    return None


def find_clips(root: Path) -> tuple[list[Clip], list[Failure]]:
    """Every pair under `root`, and the files that look like part of one but are not."""
    clips, failures = [], []

    def unreadable(error: OSError) -> None:
        failures.append(Failure(error.filename, f"{error.strerror}. Check its permissions."))

    for parent, folders, names in os.walk(root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for stem, roles in _grouped([Path(parent, name) for name in sorted(names)]).items():
            name = Path(parent, stem).relative_to(root).as_posix()
            name = root.resolve().name if name == "." else name
            try:
                clips.append(_clip(name, roles))
            except AecError as error:
                failures.append(Failure(name, str(error)))
    if not clips and not failures:
        raise AecError(
            f"{root} holds no pairs. Name them NAME_mic.wav and NAME_far.wav (or NAME_lpb.wav)."
        )
    return clips, failures


def _grouped(paths: list[Path]) -> dict[str, dict[str, list[Path]]]:
    groups: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        match = ROLE.fullmatch(path.stem)
        if match and AUDIO_SUFFIX.fullmatch(path.suffix) and not path.name.startswith("."):
            groups[match["stem"][:-1]][match["role"].lower().replace("lpb", "far")].append(path)
    # Many a lone file is called "..._echo" or "..._near" without being half of a pair.
    return {stem: roles for stem, roles in groups.items() if roles.keys() & {"mic", "far"}}


def _clip(name: str, roles: dict[str, list[Path]]) -> Clip:
    for role, paths in roles.items():
        if len(paths) > 1:
            raise AecError(f"{paths[0].name} and {paths[1].name} are both its {role}. Keep one.")
    files = {role: paths[0] for role, paths in roles.items()}
    for role in ("mic", "far"):
        if role not in files:
            found = next(iter(files.values()))
            raise AecError(f"{found.name} has no {role} file of the same name. Put one beside it.")
    mic = files["mic"]
    truth = files.get("near"), files.get("echo")
    return Clip(name, files["far"], mic, *truth, scenario_of(mic), not is_recording(mic.parent))
