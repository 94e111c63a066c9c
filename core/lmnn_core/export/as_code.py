"""The Python script and the command line that repeat a run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lmnn_core.data.edits.edited_dataset import edits_of
from lmnn_core.data.rows import MAIN, NEW, origins_of
from lmnn_core.project.project import absolute_source
from lmnn_core.run.options import FLAGS, keywords_to_repeat, option_words
from lmnn_core.run.presets import classroom_request
from lmnn_core.run.result import FitResult
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.terminal import ON_WINDOWS, command_line

PASTED_FILE, EDITS_FILE = "pasted.tsv", "edits.csv"


@dataclass(frozen=True)
class Reproduction:
    script: str
    command: str | None  # None where the command line has no way to say it
    remarks: tuple[str, ...]


def reproduce(run: FitResult, *, for_windows: bool = ON_WINDOWS) -> Reproduction:
    dataset = run.data.dataset
    source = absolute_source(dataset.source) or PASTED_FILE
    keywords = {key: _plain(value) for key, value in keywords_to_repeat(dataset, run.judged_settings).items()}
    keywords |= {key: absolute_source(keywords[key]) for key in ("test", "labels") if key in keywords}
    if dataset.is_transposed:
        keywords["transpose"] = True
    words = _command(run, source, keywords)
    remarks = tuple(_remarks(run))
    script = _script(run, source, keywords, remarks)
    if words and (edits := edits_of(dataset)):
        path = edits[0].source if len(edits) == 1 else ""
        words += ["--edits", path or EDITS_FILE]
        if not path:
            remarks += (
                f"The command needs the edits: first export them as {EDITS_FILE}. The script has them.",
            )
    return Reproduction(script, command_line(words, for_windows) if words else None, remarks)


def _plain(value: Any) -> Any:
    """Converts a value to one whose repr is a Python literal."""
    if isinstance(value, dict):
        return {column: str(role) for column, role in value.items()}
    return value.item() if hasattr(value, "item") else value


def _remarks(run: FitResult) -> Iterator[str]:
    if not run.data.dataset.source:
        yield f"The cells came from no file: first save them as the text file {PASTED_FILE}."
    if run.metric.status in (Status.CANCELLED, Status.TIME_LIMIT):
        yield "This run was cut short, so a repeat will end at another objective."
    if any(
        origins_of(each.keys).max(initial=MAIN) == NEW
        for edit in edits_of(run.data.dataset)
        for each in edit.assignments
    ):
        yield "The script holds the cells of the rows that you added: pass it on as you would the table."
    if run.judged_settings.auto_budget is None:
        if run.trials:
            yield "These are the settings that Auto chose. The search is not repeated."
    elif any(notice.code == "auto_unfinished" for notice in run.notices):
        yield "Auto was cut short, so a repeat may choose other settings."


def _script(run: FitResult, source: str, keywords: dict[str, Any], remarks: tuple[str, ...]) -> str:
    # The user's text appears in literals only: in a comment, a line break would turn it into code.
    arguments = [repr(source), *(f"{keyword}={value!r}" for keyword, value in keywords.items())]
    if edits_of(run.data.dataset):
        from lmnn_core.data.edits.file import edit_records

        lines = "".join(f"        {record!r},\n" for record in edit_records(run.data.dataset))
        arguments.append(f"edits=[\n{lines}    ]")
    answers, test = run.data.dataset.words.answers, run.suited_test
    tested = [f"print(model.permutation_test({len(test.errors)}))  # was {test.p_value:.4g}"] if test else []
    return "\n".join(
        [
            "from lmnn_core import fit_file",
            "",
            *(f"# {remark}" for remark in remarks),
            "model = fit_file(",
            *(f"    {argument}," for argument in arguments),
            ")",
            "print(model.verdict_)",
            f"print(model.objective_)  # was {run.objective:.10g}"
            if run.objective is not None
            else f"print(model.status_)  # was {run.metric.status}",
            *tested,
            "",
            f"# model.transform(rows) gives new rows their coordinates, model.predict(rows) their {answers}.",
            "# model.save('run.lmnn') keeps the run for the window and for lmnn export.",
            "",
        ]
    )


def _command(run: FitResult, source: str, keywords: dict[str, Any]) -> list[str] | None:
    settings = run.settings
    if any(FLAGS[keyword] is None for keyword in keywords):
        solver, seed = settings.solver.solver, settings.split.seed
        usual = classroom_request(solver, seed)
        if (source, settings) == (usual.dataset.source, usual.settings):
            return ["lmnn", "classroom", "--solver", solver, "--seed", str(seed)]
        return None
    return ["lmnn", "fit", source, *(word for each in keywords.items() for word in option_words(*each))]
