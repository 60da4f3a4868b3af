"""Equations, which anydoc gives as LaTeX, as a line that people can read and search for."""

import re
from typing import Any

from pylatexenc import latex2text

from retrieval.parsing.blocks import squeeze

_ONE_TERM = re.compile(r"[\d.,]+|[^\W\d]+")


def equation_text(latex: str) -> str:
    # pylatexenc drops the braces that group, so that x^{n+1} would read as x^n+1, and (a+b)/2 as a+b/2.
    macros = latex2text.get_default_latex_context_db()
    fraction = latex2text.MacroTextSpec("frac", _fraction)
    macros.add_context_category("fractions", macros=[fraction], prepend=True)
    converter = latex2text.LatexNodes2Text(latex_context=macros)
    # A raised or lowered group is written as a fraction with one term, which gives it brackets too.
    text = converter.latex_to_text(re.sub(r"(?<!\\)([_^])\{", r"\1\\frac{}{", latex))
    return squeeze(text).replace("^∘", "°")


def _fraction(node: Any, l2tobj: Any) -> str:
    terms = [squeeze(l2tobj.nodelist_to_text([part])) for part in node.nodeargd.argnlist]
    return "/".join(term if len(term) == 1 or _ONE_TERM.fullmatch(term) else f"({term})" for term in terms if term)
