"""A scripted screen that shows `Saved`, and whose replies to one tool a test alters."""

import hashlib
import struct
import zlib

from tests.support.scripted_screen import ScriptedScreen, control


class AlteredScreen(ScriptedScreen):
    def alter(self, tool="observe", reply=(), data=(), content=None):
        """`reply` and `data` are merged into the sound ones; `content` replaces the picture."""
        self.show(control("text", "Saved"))
        self._changes = tool, reply, data, content

    def call(self, tool, *request):
        sound = super().call(tool, *request)
        altered, reply, data, content = self._changes
        if tool == altered:
            sound.update(reply)
            sound["data"].update(data)
            if content is not None:
                [attached] = sound["attachments"]
                (self._trace / attached["path"]).write_bytes(content)
                attached["sha256"] = hashlib.sha256(content).hexdigest()
        return sound


def blank_picture(side):
    """A square PNG that is small on disk, however much memory its pixels take."""
    chunks = [
        b"IHDR" + struct.pack(">IIB4x", side, side, 1),
        b"IDAT" + zlib.compress(bytes(side * (1 + (side + 7) // 8)), 1),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )
