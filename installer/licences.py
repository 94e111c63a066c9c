"""Copies the licence of each thing that the installer holds into one folder, with a list of them."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

import rattler
from contents import HERE

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
_NEED_NO_TEXT = {"libsqlite", "vc"}  # the first is in the public domain, and the second has no files
_QT = {"PySide6_Essentials", "shiboken6"}  # their wheels hold only a note on the commercial licence
# What is compiled into other files has no text of its own there, so Debian's notices stand in.
_COMPILED_IN = {
    "qt-parts": "libqt6core6 libqt6svg6 qt6-image-formats-plugins libfreetype6 libharfbuzz0b libjpeg62-turbo "
    "libmd4c0 libpcre2-16-0 libpng16-16 libtiff6 libwebp7 libdouble-conversion3 libb2-1 zlib1g",
    "launchers": "nsis-common mingw-w64-common",
}

Entry = tuple[str, str, dict[str, Path]]  # a name with its version, its licence, and its texts by their names


def gather_licences(folder: Path, interpreter: dict[Path, rattler.RepoDataRecord], site: Path) -> None:
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        entries = [*_of_interpreter(interpreter), *_of_libraries(site), *_of_compiled_in(Path(scratch))]
        for title, licence, texts in sorted(entries, key=lambda entry: entry[0].lower()):
            if not texts and title.split()[0] not in _NEED_NO_TEXT:
                sys.exit(f"{title} comes without the text of its licence. Add it in {Path(__file__).name}.")
            for name, text in texts.items():
                (folder / title / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(text, folder / title / name)
            lines.append(f"{title:<36}{licence}\n")
    qt = next(distributions(name="shiboken6", path=[str(site)])).version
    preface = (HERE / "licences.txt").read_text("utf-8").format(qt=qt)
    (folder / "README.txt").write_text(f"{preface}\n{''.join(lines)}", "utf-8", newline="\r\n")


def _of_interpreter(records: dict[Path, rattler.RepoDataRecord]) -> Iterator[Entry]:
    for unpacked, record in records.items():
        texts = {path.name: path for path in (unpacked / "info/licenses").rglob("*") if path.is_file()}
        yield f"{record.name.normalized} {record.version}", record.license, texts


def _of_libraries(site: Path) -> Iterator[Entry]:
    for library in distributions(path=[str(site)]):
        title = f"{library.name} {library.version}"
        if library.name in _QT:
            texts = {f"{name}.txt": Path("/usr/share/common-licenses", name) for name in ("LGPL-3", "GPL-3")}
            yield title, "LGPL-3.0-only", texts
        elif library.name == "liac-arff":  # its licence heads its one file
            yield title, "MIT", {"arff.txt": site / "arff.py"}
        else:
            files = (file for file in library.files if _is_licence(file))
            # Flat, since Windows limits the length of a path.
            texts = {"-".join(file.parts[1:][-3:]) or file.name: site / file for file in files}
            yield title, _licence_name(library), texts


def _is_licence(file: Path) -> bool:
    is_code = file.suffix in (".py", ".pyi", ".pyc") or "tests" in file.parts
    return not is_code and bool(_LICENCE_FILE.search(str(file)))


def _licence_name(library: Distribution) -> str:
    about = library.metadata
    classifiers = [each.split(" :: ")[-1] for each in about.get_all("Classifier", []) if "License ::" in each]
    first_line = about.get("License", "").partition("\n")[0]
    return about.get("License-Expression") or ", ".join(classifiers) or first_line or "See its folder"


def _of_compiled_in(scratch: Path) -> Iterator[Entry]:
    for title, names in _COMPILED_IN.items():
        subprocess.run(
            ["apt-get", "download", "-qq", *names.split()], cwd=scratch, check=True, capture_output=True
        )
        texts = {}
        for name in names.split():
            subprocess.run(
                ["dpkg-deb", "--extract", *scratch.glob(f"{name}_*.deb"), scratch / name], check=True
            )
            texts[f"{name}.txt"] = scratch / name / "usr/share/doc" / name / "copyright"
        yield title, "Several", texts
    common = Path("/usr/share/common-licenses")
    yield (
        "common-licenses",
        "The texts to which Debian's notices refer",
        {f"{path.name}.txt": path for path in common.iterdir()},
    )
