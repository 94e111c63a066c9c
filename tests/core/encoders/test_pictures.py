import base64
import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lmnn_core.encoders.pictures import Unreadable, open_picture, thumbnail_of

COLOURS = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)
GREY = COLOURS[..., 0]


def reopened(picture, path, **options):
    picture.save(path, **options)
    return np.asarray(open_picture(path))


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
@pytest.mark.parametrize(
    ("tag", "stored"),
    [(2, COLOURS[:, ::-1]), (3, np.rot90(COLOURS, 2)), (6, np.rot90(COLOURS)), (8, np.rot90(COLOURS, -1))],
)
def test_a_rotation_tag_is_followed(tmp_path, tag, stored, suffix):
    tags = Image.Exif()
    tags[0x0112] = tag
    shown = reopened(Image.fromarray(stored), tmp_path / f"p.{suffix}", exif=tags, lossless=True)
    assert np.array_equal(shown, COLOURS)


@pytest.mark.parametrize(
    ("levels", "name"),
    [
        (GREY, "p.png"),
        (GREY.astype(np.uint16) * 257, "p.png"),
        (GREY.astype(np.uint16) * 257, "p.pgm"),
        ((GREY.astype(np.uint16) * 257).astype(">u2"), "p.tif"),
        ((GREY / 255 * 4095).round().astype(np.uint16), "p.tif"),
        (GREY / np.float32(255), "p.tif"),
    ],
)
def test_grey_of_any_depth_gives_the_same_picture(tmp_path, levels, name):
    assert np.array_equal(reopened(Image.fromarray(levels), tmp_path / name), np.dstack([GREY] * 3))


def test_what_is_transparent_lies_on_white(tmp_path):
    shown = reopened(Image.fromarray(np.dstack([COLOURS, GREY])), tmp_path / "p.png")
    share = GREY[..., None] / 255
    assert shown == pytest.approx(share * COLOURS + (1 - share) * 255, abs=1)
    assert (reopened(Image.new("P", (4, 4)), tmp_path / "p.gif", transparency=0) == 255).all()
    assert (reopened(Image.new("LA", (4, 4)), tmp_path / "p.png") == 255).all()


@pytest.mark.parametrize("side", [12_500, 60_000])
def test_too_many_pixels_are_refused_by_the_header(tmp_path, side):
    Image.new("L", (1, 1)).save(path := tmp_path / "p.png")
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(Unreadable, match="150 million pixels"):
        open_picture(path)


@given(st.integers(1, 400), st.integers(1, 400))
def test_a_thumbnail_is_small_and_keeps_the_shape(width, height):
    small = Image.open(io.BytesIO(base64.b64decode(thumbnail_of(Image.new("RGB", (width, height))))))
    scale = min(128 / max(width, height), 1)
    assert small.size == pytest.approx((scale * width, scale * height), abs=1)
