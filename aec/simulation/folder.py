"""Scenes read from files, and takes written to a folder."""

from contextlib import ExitStack
from pathlib import Path

import msgspec

from aec.audio.files import audio_writer
from aec.audio.outputs import whole_file
from aec.errors import AecError
from aec.simulation.scene import Scene, Take

MAX_SCENE_BYTES = 65536


def load_scene(path: Path | None) -> Scene:
    """The scene in a JSON file; the default scene for None."""
    if path is None:
        return Scene()
    if not path.is_file() or path.stat().st_size > MAX_SCENE_BYTES:
        raise AecError(f"{path} is not a scene file. Give a scene.json from an earlier run.")
    try:
        return msgspec.json.decode(path.read_bytes(), type=Scene)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise AecError(f"{path}: {error}. Start from a scene.json of an earlier run.") from None


def changed(scene: Scene, **settings: object) -> Scene:
    """`scene` with every setting that is not None replaced, and all of them checked."""
    given = {key: value for key, value in settings.items() if value is not None}
    try:
        return msgspec.convert(msgspec.to_builtins(msgspec.structs.replace(scene, **given)), Scene)
    except msgspec.ValidationError as error:
        raise AecError(f"the scene cannot be simulated: {error}. Change that setting.") from None


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AecError(f"{folder} is in use. Name a new or empty folder.")


def write_take(folder: Path, scene: Scene, take: Take) -> None:
    """The files take their names only when all of them are written."""
    folder.mkdir(parents=True, exist_ok=True)
    sounds = {"far": take.far, "mic": take.mic, "near": take.voice, "echo": take.echo}
    with ExitStack() as files:
        notes = files.enter_context(whole_file(folder / "scene.json"))
        notes.write_bytes(msgspec.json.format(msgspec.json.encode(scene)) + b"\n")
        for name, samples in sounds.items():
            frames, path = len(samples), folder / f"{name}.wav"
            writer = audio_writer(path, scene.rate, frames=frames, channels=samples.size // frames)
            files.enter_context(writer)(samples)
