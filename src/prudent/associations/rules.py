"""Association rules, as a frame."""

import warnings
from typing import Any, NamedTuple

import polars as pl

from prudent.associations.baskets import Baskets, Item
from prudent.associations.candidates import Request
from prudent.associations.itemsets import too_many
from prudent.associations.mining import TooMany
from prudent.associations.plain import plain_rules
from prudent.associations.reading import as_baskets
from prudent.associations.settings import least_count, limit, option, share
from prudent.associations.strongest import Strongest
from prudent.core.errors import InputError, did_you_mean
from prudent.core.findings import Finding
from prudent.core.threads import thread_count
from prudent.tables.levels import LevelFinder
from prudent.tables.raw import text_of

USUAL_TOP = 30
USUAL_LENGTH = 4


class Found(NamedTuple):
    """Rules with their counts, and how they were chosen."""

    frame: pl.DataFrame
    n_baskets: int
    is_plain: bool
    is_cut_short: bool
    findings: list[Finding]


def association_rules(
    baskets: Any,
    min_support: float | None = None,
    min_confidence: float = 0.0,
    *,
    then: Item | None = None,
    top: int | None = None,
    max_length: int | None = None,
    plain: bool | None = None,
    alpha: float = 0.05,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Rules of the form "baskets that hold the `antecedent` tend to hold the `consequent`".

    `baskets` is anything that `read_baskets` takes or returns. By default the rules are the `top` 30, of at
    most 4 items, that are significant at `alpha` after allowing for the whole search and for basket size,
    and that no simpler rule explains. `p_value` is the adjusted one. `then` fixes the consequent.

    With `min_support` the list is plain and complete: every rule with that support and `min_confidence`.
    To keep only the significant ones above a threshold, add `plain=False`.

    >>> import prudent
    >>> baskets = [["tea", "milk"]] * 30 + [["coffee", "milk"], ["coffee", "jam"], ["bread", "jam"]] * 20
    >>> prudent.association_rules(baskets, then="milk").select("antecedent", "confidence", "lift").rows()
    [(['tea'], 1.0, 1.8)]
    >>> prudent.association_rules(baskets, min_support=0.2, min_confidence=0.5).height
    7
    """
    found = find_rules(
        as_baskets(baskets), min_support, min_confidence, then, top, max_length, plain, alpha, n_jobs
    )
    for finding in found.findings:
        warnings.warn(finding.message, stacklevel=2)
    return found.frame.drop("count", "antecedent_count")


def find_rules(
    baskets: Baskets,
    min_support: float | None,
    min_confidence: float,
    then: Item | None,
    top: int | None,
    max_length: int | None,
    plain: bool | None,
    alpha: float,
    n_jobs: int | None,
) -> Found:
    plain = min_support is not None if plain is None else plain
    request = Request(
        min_count=None if min_support is None else least_count(min_support, len(baskets)),
        min_confidence=share("min_confidence", min_confidence, may_be_zero=True),
        then=None if then is None else _code_of(then, baskets),
        max_length=limit(
            "max_length", USUAL_LENGTH if max_length is None and not plain else max_length, least=2
        ),
        top=limit("top", USUAL_TOP if top is None and not plain else top),
        alpha=share("alpha", alpha),
        n_threads=thread_count(n_jobs),
    )
    findings: list[Finding] = []
    try:
        if not plain:
            search = Strongest(baskets, request)
            counted, findings = search.run(), search.findings
        elif request.min_count is None:
            raise InputError(f"The plain list needs {option('min_support')}, such as 0.01.")
        else:
            counted = plain_rules(baskets, request, request.min_count)
    except TooMany:
        narrower = (
            f"a higher {option('min_confidence')}, a lower {option('max_length')} or one {option('then')}"
        )
        raise too_many(
            "rules, or itemsets to make them from", f"{narrower}, or give no threshold at all"
        ) from None
    return Found(
        _with_measures(counted, len(baskets)), len(baskets), plain, len(counted) == request.top, findings
    )


def _code_of(item: Item, baskets: Baskets) -> int:
    names = [str(known) for known in baskets.items]
    code = LevelFinder(names)(text_of(item))
    if code < 0:
        raise InputError(
            f"No basket holds {item!r}, given as {option('then')}.{did_you_mean(str(item), names)}"
        )
    return code


def _with_measures(counted: pl.DataFrame, n_baskets: int) -> pl.DataFrame:
    # In NumPy, since polars multiplies by a constant's reciprocal, and 7 / 25 must be 0.28.
    count, antecedent, consequent = (
        counted[name].to_numpy() for name in ("count", "antecedent_count", "consequent_count")
    )
    return counted.select("antecedent", "consequent").with_columns(
        support=count / n_baskets,
        confidence=count / antecedent,
        lift=count * n_baskets / (antecedent * consequent),
        p_value=counted["log_p"].exp(),
        count=count,
        antecedent_count=antecedent,
    )
