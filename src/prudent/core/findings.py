"""What prudent noticed or decided about the data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One thing that a user should know about their data. `column` is None if it is about the table.

    >>> import prudent
    >>> model = prudent.TreeClassifier().fit({"owner": ["Yes", "Yes", "yes", "No"]}, [1, 1, 1, 0])
    >>> [(finding.column, finding.message) for finding in model.findings_]
    [('owner', "Spellings taken as one category: 'Yes', 'yes'.")]
    """

    kind: str
    column: str | None
    message: str
