"""Evidence pictures in a size and format that assistants' models accept."""

import base64
import io

from mcp import types
from PIL import Image

from artemis_hookspecs import Evidence

_LONGEST_SIDE = 1568


def picture_block(evidence: Evidence) -> types.ImageContent | types.TextContent:
    try:
        with Image.open(evidence.path) as picture:
            picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            picture.convert("RGB").save(content := io.BytesIO(), "JPEG", quality=85)
    except (OSError, ValueError, Image.DecompressionBombError):
        return types.TextContent(type="text", text=f"{evidence.id} cannot be read as a picture")
    data = base64.b64encode(content.getvalue()).decode()
    return types.ImageContent(type="image", data=data, mime_type="image/jpeg")
