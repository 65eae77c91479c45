"""The colours of every picture: Okabe and Ito's, then three of Paul Tol's, all made for colour-blind eyes."""

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SERIES = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", RED, "#332288", "#999933", "#882255")
INK, MUTED, GREY, FAINT, PAPER = "#222222", "#5F6368", "#9AA0A6", "#E8EAED", "#FFFFFF"


def color_of(index: int) -> str:
    """Colours repeat, so a picture with many series must also tell them apart by shape or by name."""
    return SERIES[index % len(SERIES)]


def tint(color: str, strength: float) -> str:
    """A mix with white: all white at strength 0."""
    channels = bytes.fromhex(color[1:])
    return "#" + bytes(round(255 - strength * (255 - channel)) for channel in channels).hex()
