"""Which encoder recordings would use on this machine."""

import av

from artemis_builtins.recording import encoders
from artemis_builtins.recording.reasons import Fault
from artemis_builtins.recording.writer import writing
from artemis_hookspecs import Diagnosis

NAME = "Video encoder"


def diagnose(codec: str) -> Diagnosis:
    failed: dict[str, str] = {}
    for encoder in encoders.candidates(codec, failed):
        try:
            with writing(""):
                encoder.probe(av.VideoFrame(640, 360, "yuv420p"), 15)
        except Fault as fault:
            failed[encoder.name] = fault.cause
        else:
            why = encoders.fallback_reason(codec, encoder, failed).partition(" (")[0]
            return Diagnosis(NAME, True, f"{encoder.name}, as {why}" if why else encoder.name)
    causes = "; ".join(f"{name}: {cause}" for name, cause in failed.items())
    return Diagnosis(NAME, False, causes, "Run `pip install --force-reinstall --only-binary av av`")
