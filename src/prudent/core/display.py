"""How objects show themselves in a notebook."""

from typing import Any


class Displayed:
    """The one import that points up the layers. It happens only when a notebook asks."""

    def _repr_html_(self) -> str | None:
        from prudent.present.notebook import as_html

        return as_html(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """Notebooks ask for this first, and an estimator would otherwise inherit scikit-learn's."""
        html = self._repr_html_()
        return {"text/plain": repr(self)} | ({} if html is None else {"text/html": html})
