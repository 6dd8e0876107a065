"""An image in coloured half blocks, which any terminal of today shows."""

import io

_MOST_PIXELS = 64


def thumbnail(data: bytes, width: int) -> str:
    import PIL.Image

    try:
        with PIL.Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"]) as whole:
            whole.thumbnail((min(width, _MOST_PIXELS), _MOST_PIXELS))
            image = PIL.Image.alpha_composite(PIL.Image.new("RGBA", whole.size, "white"), whole.convert("RGBA"))
    except (OSError, PIL.Image.DecompressionBombError):  # An imported run may hold anything.
        return ""
    pixels = image.convert("RGB").tobytes()

    def colour(x: int, y: int) -> str:
        start = 3 * (min(y, image.height - 1) * image.width + x)
        return ";".join(map(str, pixels[start : start + 3]))

    return "".join(
        "".join(f"\x1b[38;2;{colour(x, y)};48;2;{colour(x, y + 1)}m▀" for x in range(image.width)) + "\x1b[0m\n"
        for y in range(0, image.height, 2)
    )
