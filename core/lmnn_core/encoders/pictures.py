"""A picture file is read as a viewer would show it, and given a thumbnail."""

import base64
import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

MAX_PIXELS = 150_000_000
MAX_ASPECT = 100  # an encoder scales the shorter side up, and the longer with it
THUMBNAIL_SIDE = 128
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "PPM", "JPEG2000")
_TOO_LARGE = f"over the limit of {MAX_PIXELS // 10**6} million pixels"


class Unreadable(Exception):
    """A picture can't be read, and the message says why in a few words."""


def open_picture(path: Path) -> Image.Image:
    """Open a picture upright, in 8-bit RGB, and on white where it was transparent."""
    Image.init()
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of odd tags, and of sizes below our own limit
            Image.open(path, formats=[each for each in _FORMATS if each in Image.OPEN]) as picture,
        ):
            if picture.width * picture.height > MAX_PIXELS:
                raise Unreadable(_TOO_LARGE)
            if max(picture.size) > MAX_ASPECT * min(picture.size):
                raise Unreadable(f"over {MAX_ASPECT} times as long as it is wide")
            ImageOps.exif_transpose(picture, in_place=True)
            return _as_rgb(picture)
    except Unreadable:
        raise
    except Image.DecompressionBombError:
        raise Unreadable(_TOO_LARGE) from None
    except UnidentifiedImageError:
        is_heic = path.suffix.lower() in (".heic", ".heif")
        raise Unreadable("HEIC, to be saved as JPEG first" if is_heic else "not a picture") from None
    except Exception as error:  # each decoder fails in its own way
        raise Unreadable("damaged") from error


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        return _in_eight_bits(picture).convert("RGB")
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    return picture.convert("RGB")


def _in_eight_bits(picture: Image.Image) -> Image.Image:
    """Rescale the levels, which Pillow would clip at 255. Cameras often fill only 12 of the 16 bits."""
    levels = np.nan_to_num(np.array(picture, np.float32), copy=False, posinf=0, neginf=0)
    low, high = min(float(levels.min()), 0), float(levels.max())
    whites = (1, 255, 4095, 65535) if picture.mode == "F" else (255, 4095, 65535)
    white = next((white for white in whites if high <= white and not low), high)
    levels -= low
    levels *= 255 / (white - low or 1)
    return Image.fromarray(levels.round().astype(np.uint8))


def thumbnail_of(picture: Image.Image) -> str:
    """Return a JPEG in base 64, as pages and tooltips take it, with none of the file's tags."""
    scale = min(THUMBNAIL_SIDE / max(picture.size), 1)
    width, height = (max(round(side * scale), 1) for side in picture.size)
    small, stream = picture.resize((width, height), reducing_gap=2), io.BytesIO()
    small.info = {}
    small.save(stream, "JPEG", quality=75, optimize=True)
    return base64.b64encode(stream.getvalue()).decode()
