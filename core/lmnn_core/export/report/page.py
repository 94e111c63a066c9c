"""The report as one HTML page. It needs no other file, no network and no script."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from lmnn_core.export.report import charts
from lmnn_core.export.report.document import Document


def as_html(document: Document) -> str:
    environment = Environment(
        loader=PackageLoader("lmnn_resources", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"frame": charts, "kind": lambda block: type(block).__name__}
    return environment.get_template("page.html").render(document=document)
