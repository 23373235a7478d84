"""The colours of every chart. They are Okabe and Ito's, which suit colour-blind readers and both themes."""

COLORS = ("#1B85C7", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#B8A800")
GREY = "#8A8F98"
ALERT = "#D55E00"


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def translucent(color: str, opacity: float) -> str:
    """
    >>> translucent("#FF0080", 0.2)
    'rgba(255, 0, 128, 0.2)'
    """
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"
