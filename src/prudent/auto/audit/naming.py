"""What a column's name suggests. A name only says where to look: the cells decide."""

import re

_ID = re.compile(r"(?i:(^|[\W_])(id|key|index|no|nr))$|[a-z]I[Dd]$|^[A-Z]ID$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_SOMEONE = re.compile(
    "account|animal|author|borrower|buyer|client|company|cust|customer|device|driver|email|employee|family|"
    "firm|group|hospital|household|machine|member|participant|patient|person|player|school|seller|sensor|"
    "session|shop|site|speaker|store|student|subject|user|username|vehicle"
)
_LABEL = re.compile("code|name|num|number|ref")
_CLOCK = re.compile("date|day|epoch|month|period|quarter|time|timestamp|week|year")
_ORIGIN = re.compile("birth.*|born|dob|built|founded")


def names_an_id(name: str) -> bool:
    return bool(_ID.search(name))


def names_someone(name: str) -> bool:
    """As patient, CustomerNumber and order_id do, but not customer_age."""
    words = [word for word in _words(name) if not _LABEL.fullmatch(word)]
    return names_an_id(name) or (len(words) == 1 and bool(_SOMEONE.fullmatch(words[0])))


def names_a_time(name: str) -> bool:
    return any(map(_CLOCK.fullmatch, _words(name)))


def names_an_origin(name: str) -> bool:
    """A date of birth describes a case, and doesn't say when it arrived."""
    return any(map(_ORIGIN.fullmatch, _words(name)))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
