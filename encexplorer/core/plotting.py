"""The colours of every chart, and users' text made safe for Plotly.

The colours are Okabe and Ito's, which colour-blind readers can tell apart, at a lightness that
shows on the light and the dark theme. Choose one by its meaning.
"""

import html
from collections import Counter
from collections.abc import Iterable

VALUE = "#2383C4"  # The quantity that the chart is about.
HELD_OUT = VALUE  # Validation or test rows: the honest number.
TRAIN = "#CC79A7"  # Training rows.
EVENT = "#E69F00"  # The event, and its rate.
NON_EVENT = "#56B4E9"
GOOD = "#009E73"  # Best, tied with the best, safe.
CAUTION = "#C7B42E"  # Suspicious, moderate.
BAD = "#D55E00"  # A leak, severe drift, an invalid score.
MUTED = "#8C939D"  # Context: row counts, chance, baselines, reference lines.

MAX_POINTS = 2_000


def faded(colour: str, opacity: float = 0.25) -> str:
    """A see-through version of one of the colours above, for bands and fills."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def escaped(text: str) -> str:
    """Plotly reads HTML in titles, ticks, legends and hover labels."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def distinct(texts: Iterable[str]) -> list[str]:
    """Plotly merges equal categories, so a repeat gets an invisible ending."""
    seen: Counter[str] = Counter()
    found = []
    for text in texts:
        found.append(text + "\u200b" * seen[text])
        seen[text] += 1
    return found
