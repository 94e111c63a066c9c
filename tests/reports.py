from lmnn_core.export.report.contents import report_of
from lmnn_core.export.report.page import as_html


def render_report(run, comparison, **options):
    return as_html(report_of(run, comparison, **options))
