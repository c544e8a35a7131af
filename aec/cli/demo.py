"""`aec demo`"""

from itertools import repeat

from aec.cli import live_options, options

RATE = 16000
TAKE_S = 20


def demo(
    duration: live_options.Duration = TAKE_S,
    record: live_options.Record = None,
    canceller: options.Canceller = None,
    preset: options.Preset = None,
    no_suppress: options.NoSuppress = False,
    json: options.Json = False,
) -> None:
    """Run the live loop and its meter in a simulated room. Needs no sound card."""
    from aec.cli.session import Session, discard, duplex_options, keep_playing
    from aec.live.duplex import Duplex
    from aec.live.simulated_room import SimulatedRoom
    from aec.simulation.demo import DOUBLE_TALK_S, ROOM_CHANGE_AT_S, demo_take

    take = demo_take(RATE)

    def caption() -> str:
        acts = {
            0: "the far end plays, and the filter learns the room",
            DOUBLE_TALK_S[0]: "someone in the room talks over the far end",
            DOUBLE_TALK_S[1]: "the far end is alone again",
            ROOM_CHANGE_AT_S: "the laptop has been moved, and the filter learns again",
        }
        moment = max(0, duplex.frames - 1) % len(take.mic) / RATE
        return f"Simulated: {acts[max(start for start in acts if start <= moment)]}."

    duplex = Duplex(
        RATE,
        room=SimulatedRoom(take.mic, RATE),
        record=record,
        duration_s=duration,
        on_audio=discard,
        **duplex_options(canceller, preset, no_suppress),
    )
    tend = keep_playing(duplex, repeat(take.far))
    with Session("aec demo", json=json) as session:
        session.run(duplex, tend=tend, caption=caption)
