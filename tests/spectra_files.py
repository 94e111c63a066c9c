"""Made-up spectra, and the files that instruments would save them in."""

import struct

import numpy as np

AXIS = np.arange(1800.0, 1000.0, -8)
BANDS = {"flax": 1200, "silk": 1650, "wool": 1400}


def spectrum(kind="flax", seed=0, axis=AXIS):
    """Gives a broad band at the place of its kind, on a sloping baseline."""
    height, slope, offset = np.random.default_rng(seed).uniform(0.2, 0.4, 3)
    band, shared = (np.exp(-(((axis - centre) / 50) ** 2)) for centre in (BANDS[kind], 1300))
    return height * band + shared + slope * axis / 2000 + offset


def as_text(x, y, head="cm-1,A\n", line="{},{}\n", tail=""):
    return head + "".join(map(line.format, map(float, x), map(float, y))) + tail


def fill_folder(folder, name="{kind} {number}.csv", count=4, write=as_text):
    """Writes `count` spectra of each kind, and gives their values in the order of their paths."""
    rows = []
    for kind in BANDS:
        for number in range(1, count + 1):
            rows.append(spectrum(kind, len(rows)))
            path = folder / name.format(kind=kind, number=number, serial=len(rows))
            path.parent.mkdir(parents=True, exist_ok=True)
            content = write(AXIS, rows[-1])
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return np.array(rows)


def jcamp_block(x, data, title="t", units="1/CM", intensity="ABSORBANCE", factor=1):
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ a comment\n##XUNITS={units}\n##YUNITS={intensity}\n"
        f"##FIRSTX={x[0]}\n##LASTX={x[-1]}\n##YFACTOR={factor} $$ another\n##NPOINTS={len(x)}\n"
        f"##XYDATA=(X++(Y..Y))\n{data}\n##END=\n"
    )


def as_jcamp(x, y, **labels):
    data = "\n".join(f"{place} {round(value * 1e9)}" for place, value in zip(x, y, strict=True))
    return jcamp_block(x, data, factor=1e-9, **labels)


def as_spc(x, *rows, exponent=None):
    """Packs floats, or with an `exponent` whole numbers, in wavenumbers and absorbance."""
    flags = 4 if rows[1:] else 0
    header = struct.pack(
        "<BcBbIddIBB", flags, b"K", 0, exponent or -128, len(x), x[0], x[-1], len(rows), 1, 2
    )
    own = struct.pack("<Bb", 0, (exponent or -128) if flags else 0).ljust(32, b"\0")
    packed = (
        np.float32(row) if exponent is None else np.int32(np.round(row * 2.0 ** (32 - exponent)))
        for row in rows
    )
    return header.ljust(512, b"\0") + b"".join(own + row.tobytes() for row in packed)


def as_opus(x, y):
    """Packs a block of absorbance, with the block that describes it."""

    def parameter(key, kind, value):
        return struct.pack("<4shh", key, kind, len(value) // 2) + value

    numbers = {
        b"FXV": x[0],
        b"LXV": x[-1],
        b"CSF": 1,
        b"MXY": np.float32(y.max()),
        b"MNY": np.float32(y.min()),
    }
    status = b"".join(parameter(key, 1, struct.pack("<d", value)) for key, value in numbers.items())
    status += parameter(b"NPT", 0, struct.pack("<i", len(x))) + parameter(b"DPF", 0, struct.pack("<i", 1))
    status += parameter(b"DXU", 3, b"WN\0\0") + parameter(b"END", 0, b"")
    data, start = np.float32(y).tobytes(), 24 + 36
    directory = (0x3400, 9, 24, 0x100F, len(data) // 4, start, 0x101F, len(status) // 4, start + len(data))
    return b"\n\n\xfe\xfe" + struct.pack("<d3i9i", 920622.0, 24, 3, 3, *directory) + data + status
