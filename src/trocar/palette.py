"""Colours for labels, chosen to stay apart under the common kinds of colour blindness."""

# Okabe and Ito's set, then lighter ones from Paul Tol's.
COLOURS = (
    *("#56b4e9", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#0072b2", "#d55e00"),
    *("#bbbbbb", "#99ddff", "#ffaabb", "#aaaa00", "#44bb99", "#eedd88", "#aa4499"),
)


def colour_of(index: int) -> str:
    return COLOURS[index % len(COLOURS)]
