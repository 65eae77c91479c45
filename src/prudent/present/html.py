"""The report: one HTML file that needs no network."""

import os

from prudent.auto.models import AutoLearner
from prudent.present.model_page import WORDING, model_page
from prudent.present.rendering import write_page


def report(model: AutoLearner, path: str | os.PathLike[str]) -> None:
    """Write a page that says how far to trust a model made by `learn`. It holds none of the rows.

    >>> import pathlib, tempfile, prudent
    >>> table = {"heated": [False, True] * 50, "rent": [500.0, 650.5] * 50}
    >>> model = prudent.learn(table, "rent", keep="heated")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     prudent.report(model, f"{folder}/report.html")
    ...     "Is it better than guessing?" in pathlib.Path(folder, "report.html").read_text("utf-8")
    True
    """
    write_page("report.html", path, **vars(model_page(model)), **WORDING)
