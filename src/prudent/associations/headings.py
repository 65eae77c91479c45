"""What a column's name says that it holds."""

import re
from typing import Literal, TypeAlias

Role: TypeAlias = Literal["basket", "customer", "item", "item code", "quantity", "shop"]

_NUMBER = "(id|no|nr|num|number|nummer|code|key|ref|reference)"
_GOODS = "(line)?(item|product|article|artikel|produkt|produit|producto|prodotto|goods|dish)"
_PRICE = "(item|unit|line|net|gross|sales?|total)?(price|amount|total|preis|betrag|prix|precio)(eur|usd|gbp)?"
_ROLES: dict[Role, str] = {
    "basket": "(order|transaction|trans|txn|tx|tid|invoice|receipt|basket|ticket|bill|cart|check|session"
    f"|visit|sale|purchase|bon|beleg|bestellung|rechnung|commande|pedido){_NUMBER}?",
    "customer": f"id|(customer|client|user|member|shopper|household|patient){_NUMBER}?",
    "item": f"{_GOODS}s?(name|description|desc|title|detail|bought|purchased|list)?|description|bezeichnung",
    "item code": f"({_GOODS}|stock){_NUMBER}|sku|upc|ean|plu|barcode",
    "quantity": f"({_GOODS}|order|line|net|sales?|sold)?"
    "(qty|quantity|units|count|pcs|pieces|menge|anzahl|cantidad|quantité|quantità|aantal)"
    "(sold|ordered|bought|purchased|pcs|units|each|kg)?",
    "shop": f"(store|shop|branch|outlet|till|register|terminal|filiale|kasse)(name|{_NUMBER})?",
}


def role_of(name: str) -> Role | None:
    letters = _letters_of(name)
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, letters)), None)


def is_price(name: str) -> bool:
    return re.fullmatch(_PRICE, _letters_of(name)) is not None


def _letters_of(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def are_numbered(names: list[str]) -> bool:
    """Whether names count up: Item 1, Item 2, Item 3; or 0, 1, 2."""
    first = re.fullmatch(r"(\D*)([01])", names[0]) if len(names) > 1 else None
    return first is not None and names == [f"{first[1]}{int(first[2]) + step}" for step in range(len(names))]
