"""Evidence pictures in a size and format that assistants' models accept."""

import base64
import io

from mcp import types

from artemis_hookspecs import Evidence, HostAPI
from artemis_hookspecs.pictures import open_picture

_LONGEST_SIDE = 1568


def picture_block(host: HostAPI, evidence: Evidence) -> types.ImageContent | types.TextContent:
    if _may_show_secret(host, evidence):
        withheld = f"{evidence.id} is withheld, as it may show a secret"
        return types.TextContent(type="text", text=withheld)
    try:
        with open_picture(evidence.path) as picture:
            picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            picture.convert("RGB").save(content := io.BytesIO(), "JPEG", quality=85)
    except ValueError:
        return types.TextContent(type="text", text=f"{evidence.id} cannot be read as a picture")
    data = base64.b64encode(content.getvalue()).decode()
    return types.ImageContent(type="image", data=data, mime_type="image/jpeg")


def _may_show_secret(host: HostAPI, picture: Evidence) -> bool:
    """Going by the text of its call, or else of the last one that read that device's screen."""
    on_screen = False
    for call in host.tasks.get(picture.id.rpartition("-")[0]).calls:
        before = on_screen
        if "controls" in call.data and call.source.kind == picture.source.kind:
            on_screen = call.holds_secret
        if call.id == picture.call_id:
            return before if picture.role == "before" else on_screen or call.holds_secret
    return False
