"""What stands for a missing value in a column of numbers or dates that arrives as text.

The Python export carries this source, so it may import nothing.
"""

BLANK_WORDS = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "?", "-", ".")


def is_blank(text: str) -> bool:
    return text.strip().lower() in BLANK_WORDS
