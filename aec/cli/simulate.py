"""`aec simulate`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aec.cli import options
from aec.cli.terminal import print_json, printable
from aec.errors import AecError

if TYPE_CHECKING:
    import numpy as np

MAX_SAMPLES = 600 * 48000  # a scene is mixed in memory
MAX_RESPONSE_S = 10


def simulate(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder.")
    ],
    far: Annotated[
        Path | None,
        typer.Argument(metavar="FAR", help="What is played. Default: the bundled voices."),
    ] = None,
    near: Annotated[
        Path | None, typer.Argument(metavar="NEAR", help="A talker in the room: double talk.")
    ] = None,
    near_start_s: Annotated[
        float | None, typer.Option(help="When the talker starts. Default: halfway.")
    ] = None,
    voice_dbfs: Annotated[
        float | None, typer.Option(help="The talker's level. Default: as in the file.")
    ] = None,
    echo_db: Annotated[
        float | None, typer.Option(help="The echo against the far end. Default: -6.")
    ] = None,
    reverb_s: Annotated[
        float | None, typer.Option(help="The room's reverberation time. Default: 0.3.")
    ] = None,
    room: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An impulse response to use as the room.")
    ] = None,
    room_change_s: Annotated[
        list[float] | None, typer.Option(help="When the echo path changes. May be repeated.")
    ] = None,
    delay_ms: Annotated[
        float | None, typer.Option(help="How late the echo is. Default: 40.")
    ] = None,
    drift_ppm: Annotated[float | None, typer.Option(help="How fast that delay grows.")] = None,
    noise_dbfs: Annotated[float | None, typer.Option(help="Steady noise. Default: -75.")] = None,
    clicks_per_s: Annotated[float | None, typer.Option(help="Impulsive noise.")] = None,
    distortion: Annotated[
        float | None, typer.Option(help="Of the loudspeaker: 0.1 is slight, 1 is harsh.")
    ] = None,
    rate: Annotated[int | None, typer.Option(help="In Hz. Default: that of FAR.")] = None,
    seed: Annotated[int | None, typer.Option(help="Draws another room and noise.")] = None,
    scene_file: Annotated[
        Path | None,
        typer.Option("--scene", metavar="FILE", help="All settings, as in a run's scene.json."),
    ] = None,
    json: options.Json = False,
) -> None:
    """Make a far and microphone pair, with its ground truth, from your own speech."""
    import msgspec

    from aec.audio.files import AudioFile
    from aec.simulation.folder import changed, check_unused, load_scene, write_take
    from aec.simulation.scene import render

    check_unused(output)
    scene = load_scene(scene_file)
    if rate is None and far and not scene_file:
        rate = AudioFile(far).rate
    speaker = scene.loudspeaker
    scene = changed(
        scene,
        rate=rate,
        seed=seed,
        voice_dbfs=voice_dbfs,
        echo_db=echo_db,
        reverb_s=reverb_s,
        room_changes_s=room_change_s or None,
        delay_ms=delay_ms,
        drift_ppm=drift_ppm,
        noise_dbfs=noise_dbfs,
        clicks_per_s=clicks_per_s,
        loudspeaker=speaker
        if distortion is None
        else msgspec.structs.replace(speaker, distortion=distortion),
    )
    played, talker = _speech(far, near, near_start_s, scene.rate)
    responses = _responses(room, scene.rate) if room else None
    if responses and scene.room_changes_s and len(responses) <= played.size // len(played):
        raise AecError(f"{room} has no path to change to. Add a channel to it for each path.")
    write_take(output, scene, render(scene, played, talker, responses=responses))

    seconds = len(played) / scene.rate
    if json:
        print_json({"folder": str(output), "seconds": seconds, "scene": msgspec.to_builtins(scene)})
    else:
        print(printable(f"Wrote {output}: {seconds:.1f} s at {scene.rate} Hz"))
        print(printable(f"Score it with: aec compare {shlex.quote(str(output.absolute()))}"))


def _speech(
    far: Path | None, near: Path | None, start_s: float | None, rate: int
) -> "tuple[np.ndarray, np.ndarray | None]":
    """The far end, and the talker from the far end's time zero."""
    import numpy as np

    from aec.simulation.demo import demo_speech

    talker: np.ndarray | None
    if far is None:
        played, talker = demo_speech(rate)
    else:
        played = _read(far, rate)
        talker = _read(near, rate).mean(axis=1) if near else None
    if talker is None:
        if start_s is not None:
            raise AecError("--near-start-s needs a talker. Give their file after the far end's.")
        return played, None
    seconds = len(played) / rate
    start_s = seconds / 2 if start_s is None else start_s
    if not 0 <= start_s < seconds:
        raise AecError(f"the talker would not be heard. Set --near-start-s from 0 to {seconds:g}.")
    return played, np.pad(talker, (round(start_s * rate), 0))


def _responses(path: Path, rate: int) -> "list[np.ndarray]":
    channels = _read(path, rate).T
    if channels.shape[1] > MAX_RESPONSE_S * rate or not channels.any():
        raise AecError(f"{path} is silent or over {MAX_RESPONSE_S} s. Give an impulse response.")
    return list(channels)


def _read(path: Path, rate: int) -> "np.ndarray":
    from aec.audio.files import AudioFile

    file = AudioFile(path)
    seconds, max_s = file.frames / file.rate, MAX_SAMPLES / file.channels / rate
    if not 1 / rate <= seconds <= max_s:
        raise AecError(f"{path} lasts {seconds:g} s. Give from one sample to {max_s:.0f} s.")
    return file.read(rate)
