"""From plain data to HTML, by the templates. Users' text is always escaped."""

import base64
import hashlib
import os
from typing import Any

import jinja2

from prudent.core.output import replacing
from prudent.core.text import printable
from prudent.present import palette
from prudent.present.scenes.lettering import amount, percent
from prudent.present.version import VERSION


def _shown(value: Any) -> Any:
    """A character that turns text around must not reach past its own cell."""
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _digest(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("prudent.present"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=_shown,
)
_TEMPLATES.globals.update(palette=palette, version=VERSION)
_TEMPLATES.filters.update(amount=amount, percent=percent, whole="{:,.0f}".format, digest=_digest)


def write_page(template: str, path: str | os.PathLike[str], **data: Any) -> None:
    page = _encoded(_TEMPLATES.get_template(template).render(data))
    with replacing(path) as file:
        file.write(page)


def fragment(template: str, **data: Any) -> str:
    """For a notebook: it has no script, and its styles reach nothing outside it."""
    return _encoded(_TEMPLATES.get_template(f"notebook/{template}").render(data)).decode()


def _encoded(html: str) -> bytes:
    return html.encode(errors="replace")  # A file's name may not be valid Unicode.
