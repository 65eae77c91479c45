"""The report of prudent rules. It names items, but holds no baskets."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prudent.associations.baskets import Baskets, Item
from prudent.associations.rules import Found
from prudent.associations.writing import sentences, summary
from prudent.present.attention import notes_of
from prudent.present.charts import Bar, scaled
from prudent.present.rendering import write_page
from prudent.present.scenes.lettering import percent

_MOST_RULES, _MOST_ITEMS = 300, 10


@dataclass(frozen=True)
class ShownRule:
    antecedent: list[Item]
    consequent: list[Item]
    sentence: str
    bars: list[Bar]


def report_rules(path: Path, source: str, baskets: Baskets, found: Found) -> None:
    write_page(
        "rules.html",
        path,
        source=Path(source).name,
        size=baskets.described_size,
        found=found,
        conclusion=summary(found),
        rules=_shown(found._replace(frame=found.frame.head(_MOST_RULES))),
        commonest=commonest_items(baskets),
        notes=notes_of([*baskets.findings, *found.findings]),
    )


def commonest_items(baskets: Baskets) -> list[Bar]:
    leading = np.argsort(-baskets.counts, kind="stable")[:_MOST_ITEMS].tolist()
    shares = {str(baskets.items[code]): float(baskets.counts[code] / len(baskets)) for code in leading}
    return scaled(Bar(item, share, percent(share)) for item, share in shares.items())


def _shown(found: Found) -> list[ShownRule]:
    rows = found.frame.select("antecedent", "consequent", "confidence", "lift").iter_rows()
    return [
        ShownRule(antecedent, consequent, sentence, _against_all(confidence, confidence / lift))
        for (antecedent, consequent, confidence, lift), sentence in zip(rows, sentences(found), strict=True)
    ]


def _against_all(confidence: float, usual: float) -> list[Bar]:
    bars = (
        Bar("Such baskets", confidence, percent(confidence)),
        Bar("All baskets", usual, percent(usual), None, True),
    )
    return scaled(bars, reaching=1.0)
