"""The test device's `screenrecord`: raw H.264 with a frame for each change, on a fixed canvas."""

import time

import av
from PIL import ImageOps


def encoder(size):
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt = *size, "yuv420p"
    codec.options = {"preset": "ultrafast", "tune": "zerolatency", "threads": "1"}
    return lambda image: b"".join(
        map(bytes, codec.encode(av.VideoFrame.from_image(ImageOps.pad(image, size))))
    )


def screenrecord(device, stream, words):
    size = tuple(map(int, words[words.index("--size") + 1].split("x")))
    limit = int(words[words.index("--time-limit") + 1])
    assert 0 < limit <= 180
    encode, shown, end = encoder(size), None, time.monotonic() + limit
    device.recordings += 1
    try:
        while time.monotonic() < end:
            if (picture := device.picture()) != shown:
                stream.write(encode(shown := picture))
            if stream.closed.wait(0.05):
                break
    finally:
        device.recordings -= 1
    return ""
