"""Writes frames as an animated GIF."""

from collections.abc import Sequence

from PIL import Image

from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.safe_writing import Location, replacing

_FRAME_MS, _PAUSE_MS = 70, 1200


def write_gif(frames: Sequence[Image.Image], path: Location, monitor: Monitor = SILENT) -> None:
    """Writes two or more RGB frames of one size as a loop that rests at both ends."""
    width, height = frames[0].size
    samples = Image.new("RGB", (width, 3 * height))
    for place, frame in enumerate((frames[0], frames[len(frames) // 2], frames[-1])):
        samples.paste(frame, (0, place * height))
    # One palette and no dithering: what stands still neither flickers nor is stored twice.
    palette = samples.quantize(255, Image.Quantize.MAXCOVERAGE)
    indexed = []
    for place, frame in enumerate(frames):
        monitor.step("Writing the animation", place / len(frames))
        indexed.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    durations = [_PAUSE_MS, *[_FRAME_MS] * (len(frames) - 2), _PAUSE_MS]
    with replacing(path) as stream:
        indexed[0].save(stream, "GIF", save_all=True, append_images=indexed[1:], duration=durations, loop=0)
