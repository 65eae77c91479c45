"""The report: one HTML file that needs no network."""

import os

import jinja2

from prudent.auto.models import AutoLearner
from prudent.auto.verdict import METRIC_LABELS, show_score
from prudent.core.output import replacing
from prudent.present.summary import summarize

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("prudent.present"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report(model: AutoLearner, path: str | os.PathLike[str]) -> None:
    """Write a page that says how far to trust a model made by `learn`. It holds none of the rows.

    Example:
        prudent.report(prudent.learn("loans.csv", target="default"), "report.html")
    """
    template = _TEMPLATES.get_template("report.html")
    page = template.render(vars(summarize(model)), labels=METRIC_LABELS, show=show_score)
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))  # A file's name may not be valid Unicode.
