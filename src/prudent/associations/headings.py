"""What a column's name says that it holds."""

import re
from typing import Literal, TypeAlias

Role: TypeAlias = Literal["basket", "customer", "item", "item code", "quantity", "shop"]

_NUMBER = "(id|no|nr|num|number|nummer|code|key|ref|reference)"
_GOODS = "(line)?(item|product|article|artikel|produkt|produit|producto|prodotto|goods|dish)"
_ROLES: dict[Role, str] = {
    "basket": "(order|transaction|trans|txn|tx|tid|invoice|receipt|basket|ticket|bill|cart|check|session"
    f"|visit|sale|purchase|bon|beleg|bestellung|rechnung|commande|pedido){_NUMBER}?",
    "customer": f"id|(customer|client|user|member|shopper|household|patient){_NUMBER}?",
    "item": f"{_GOODS}s?(name|description|desc|title|detail|bought|purchased|list)?|description|bezeichnung",
    "item code": f"({_GOODS}|stock){_NUMBER}|sku|upc|ean|plu|barcode",
    "quantity": f"({_GOODS}|order)?(qty|quantity|units|menge|anzahl|cantidad|quantité)(sold|ordered)?",
    "shop": f"(store|shop|branch|outlet|till|register|terminal|filiale|kasse)(name|{_NUMBER})?",
}


def role_of(name: str) -> Role | None:
    letters = re.sub(r"[\W_]", "", name.casefold())
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, letters)), None)


def are_numbered(names: list[str]) -> bool:
    """Whether names count up: Item 1, Item 2, Item 3; or 0, 1, 2."""
    first = re.fullmatch(r"(\D*)([01])", names[0]) if len(names) > 1 else None
    return first is not None and names == [f"{first[1]}{int(first[2]) + step}" for step in range(len(names))]
