"""A voice agent that stops when it is interrupted: python examples/agent.py REPLY.wav"""

import sys

import soundfile

import aec

reply, rate = soundfile.read(sys.argv[1], dtype="float32")  # from your speech synthesiser

with aec.Duplex(rate, preset="voice-agent") as audio:
    audio.play(reply)
    talking_s = 0.0
    for block in audio:  # 10 ms of the microphone without the reply: for your recogniser
        talking_s = talking_s + len(block) / rate if audio.stats.near_active else 0
        if talking_s > 0.3:
            audio.clear_playback()
            print("interrupted")
            break
        if not audio.queued:
            print("finished")
            break
