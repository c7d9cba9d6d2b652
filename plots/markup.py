"""A table for the terminal, or as Markdown, LaTeX or CSV. Whatever a cell holds stays text."""

import re

import pandas as pd

LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "\n": " ",
}


def as_text(table: pd.DataFrame, floats: str = ".4g") -> str:
    return table.to_string(index=False, float_format=lambda value: f"{value:{floats}}", na_rep="-")


def markdown(table: pd.DataFrame, caption: str) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", text.replace("\n", " "))

    rows = [[escape(cell) for cell in row] for row in _rows(table)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = (" | ".join(map(str.ljust, row, widths, strict=True)) for row in rows)
    return "".join(f"| {line} |\n" for line in lines) + f"\n{escape(caption)}\n"


def booktabs(table: pd.DataFrame, caption: str) -> str:
    """Needs the packages booktabs and adjustbox."""
    escapes = str.maketrans(LATEX)
    head, *body = (" & ".join(c.translate(escapes) for c in row) + r" \\" for row in _rows(table))
    lines = [
        r"% Needs \usepackage{booktabs,adjustbox}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption.translate(escapes)}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        *(r"\end{tabular}", r"\end{adjustbox}", r"\end{table}"),
    ]
    return "\n".join(lines) + "\n"


def _rows(table: pd.DataFrame) -> list[list[str]]:
    return [list(table.columns), *table.astype(str).to_numpy().tolist()]


def csv(table: pd.DataFrame) -> str:
    """An apostrophe stops a spreadsheet from running a name as a formula."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell

    return table.map(inert).to_csv(index=False, lineterminator="\n")
