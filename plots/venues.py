"""Text widths, in inches, of the venues' LaTeX styles."""

VENUES = {"iclr": 5.5, "neurips": 5.5, "icml": 6.75, "icml-column": 3.25}
