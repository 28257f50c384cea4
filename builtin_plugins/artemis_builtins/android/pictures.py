"""Pictures of the phone's screen, and whether they prove anything."""

import io
from datetime import UTC, datetime
from typing import Any

from attrs import evolve, frozen
from PIL import Image, UnidentifiedImageError

from artemis_builtins.android import RESOURCE, display
from artemis_builtins.android.adb import Phone
from artemis_builtins.android.hierarchy import Box
from artemis_hookspecs import Attachment, Role, View
from artemis_hookspecs.toolkit import Refused, attach

Point = tuple[int, int]

_SYSTEM_BARS = 0.07
"""The share of each edge where the system may draw over a protected app."""


@frozen
class Picture:
    serial: str
    png: bytes
    image: Image.Image
    """At the screen's own size."""
    rotation: int | None
    front: display.Front
    max_size: int | None
    taken_at: str

    @property
    def geometry(self) -> tuple[tuple[int, int], int | None]:
        return self.image.size, self.rotation

    @property
    def scale(self) -> float:
        return min(1, self.max_size / max(self.image.size)) if self.max_size else 1

    @property
    def size(self) -> Point:
        return self.to_picture(self.image.size)

    @property
    def flaw(self) -> str:
        width, height = self.image.size
        x, y = round(width * _SYSTEM_BARS), round(height * _SYSTEM_BARS)
        if not self.image.crop((x, y, width - x, height - y)).getbbox():
            return "the picture is black: the screen is off, or the app forbids screenshots"
        return "the picture is blank" if self.image.getcolors(1) else ""

    def to_picture(self, point: Point) -> Point:
        return round(point[0] * self.scale), round(point[1] * self.scale)

    def to_screen(self, x: float, y: float) -> Point:
        width, height = self.size
        if not (0 <= x < width and 0 <= y < height):
            raise Refused("out_of_bounds", f"({x}, {y}) is outside the picture, {width}x{height}")
        return (
            min(round(x / self.scale), self.image.width - 1),
            min(round(y / self.scale), self.image.height - 1),
        )

    def shown(self, box: Box) -> Box | None:
        """The part of a box that is on the screen, and above the keyboard."""
        width, height = self.image.size
        if (keys := self.front.keyboard) and keys.left < box.right and box.left < keys.right:
            height = min(height, keys.top)
        part = Box(
            max(box.left, 0), max(box.top, 0), min(box.right, width), min(box.bottom, height)
        )
        return part if part.left < part.right and part.top < part.bottom else None

    def attach(self, capture_id: str, role: Role, name: str = "", **metadata: Any) -> Attachment:
        png = self.png
        if self.scale < 1:
            self.image.resize(self.size, Image.Resampling.LANCZOS).save(out := io.BytesIO(), "PNG")
            png = out.getvalue()
        bounds = (0, 0, *self.image.size)
        view = View(RESOURCE, f"screen:{self.serial}", capture_id, *self.size, bounds, self.scale)
        metadata |= {"rotation": self.rotation, "app": self.front.app}
        if flaw := self.flaw:
            metadata["flaw"] = flaw
        name = name or f"{role}.png"
        file = attach(png, name, "image/png", kind="image", role=role, view=view, metadata=metadata)
        return evolve(file, captured_at=self.taken_at)


def take_picture(phone: Phone, max_size: int | None) -> Picture:
    rotation, front = display.rotation(phone), display.front(phone)
    output = phone.run("screencap", "-p")
    taken_at = datetime.now(UTC).isoformat()
    # A phone with several displays prints a warning ahead of the picture.
    png = output.stdout[max(output.stdout.find(b"\x89PNG\r\n"), 0) :]
    try:
        if output.status or not png:
            raise OSError(output.words if output.status else "it printed nothing")
        image = Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGB")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        cause = "no PNG" if isinstance(error, UnidentifiedImageError) else error
        message = f"screencap gave no picture ({cause}); the app in front may forbid screenshots"
        raise Refused("capture_failed", message, retryable=True) from error
    return Picture(phone.serial, png, image, rotation, front, max_size, taken_at)
