"""Users' text in matplotlib: never read as mathematics, and never drawn as empty boxes."""

import unicodedata
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from prudent.present.scenes.lettering import Lettering

_FAMILY = "DejaVu Sans"  # It comes with matplotlib, so a picture is the same on any machine.
_MEASURED_AT = 100


class Fonts(Lettering):
    """Measures with the fonts that will draw. A character that no installed font has is spelled out."""

    def character_width(self, character: str, is_bold: bool) -> float:
        return _width(character, is_bold)

    def shown(self, text: str) -> str:
        composed = unicodedata.normalize("NFC", super().shown(text))
        return "".join(each if _family_with(each) else _spelled(each) for each in composed)


FONTS = Fonts()


def plain(text: str) -> dict[str, Any]:
    """The properties with which matplotlib draws this text as it stands."""
    families = dict.fromkeys([_FAMILY, *filter(None, map(_family_with, text.replace("\n", "")))])
    return {"parse_math": False, "usetex": False, "fontfamily": list(families)}


@cache
def _width(character: str, is_bold: bool) -> float:
    """Between two bars, since the width of a lone character is that of its ink."""
    weight = "bold" if is_bold else "normal"
    font = FontProperties(family=plain(character)["fontfamily"], weight=weight, size=_MEASURED_AT)
    between, bars = (
        text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{character}|", "||")
    )
    return float(between - bars) / _MEASURED_AT


@cache
def _family_with(character: str) -> str | None:
    if character.isascii():
        return _FAMILY
    for family in _families():
        path = font_manager.findfont(FontProperties(family=[family], style="normal", weight="normal"))
        if font_manager.get_font(path).get_char_index(ord(character)):
            return family
    return None


@cache
def _families() -> list[str]:
    """A "last resort" font claims every character, and draws a box for it."""
    fonts = font_manager.fontManager.ttflist
    upright = {font.name for font in fonts if font.style == "normal" and font.weight == 400}
    usable = (name for name in upright if "lastresort" not in name.replace(" ", "").lower())
    return sorted(usable, key=lambda name: (name != _FAMILY, "Sans" not in name, name))


def _spelled(character: str) -> str:
    if unicodedata.category(character) == "So":
        return f":{unicodedata.name(character, 'symbol').lower()}:"
    return f"<U+{ord(character):04X}>"
