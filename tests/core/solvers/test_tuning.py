import ast
import re
from pathlib import Path

from lmnn_core.solvers.native import tuning

TUNING = Path(tuning.__file__)
SOURCES = {path.name: path.read_text("utf-8") for path in TUNING.parent.glob("*.py") if path != TUNING}
ALGEBRA = {0, 0.5, 1, 2}
LAYOUT = {3, 4, 8, 32, 256}  # whole numbers: columns, vector lanes, bits and a kernel's batch


def test_the_native_solver_has_no_tuned_number_elsewhere():
    strays = [
        (name, node.lineno, node.value)
        for name, source in SOURCES.items()
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float)
        if node.value not in (ALGEBRA | LAYOUT if isinstance(node.value, int) else ALGEBRA)
    ]
    assert strays == []


def test_each_number_has_a_reason_and_a_use():
    explained = set(re.findall(r"^([A-Z0-9_]+) = .+  # .+", TUNING.read_text("utf-8"), re.MULTILINE))
    solvers = "".join(path.read_text("utf-8") for path in TUNING.parents[1].rglob("*.py"))
    used = set(re.findall(r"tuning\.([A-Z0-9_]+)", solvers))
    assert explained == used == {name for name in vars(tuning) if name.isupper()}
