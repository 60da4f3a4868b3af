"""Equations, which anydoc gives as LaTeX, as a line that people can read and search for."""

import re
from typing import Any

from pylatexenc import latex2text

from retrieval.parsing.blocks import squeeze

_ONE_TERM = re.compile(r".|[\d.,]+|[^\W\d]+")
# pylatexenc drops these signs, and the braces that group: x^{n+1} would read as x^n+1, and (a+b)/2 as a+b/2.
_SIGNS = {"ne": "≠", "neg": "¬", "not": "¬", "coloneqq": "≔", "\\": "; ", "atop": ", "}


def equation_text(latex: str) -> str:
    macros = latex2text.get_default_latex_context_db()
    ours = [latex2text.MacroTextSpec(*pair) for pair in (*_SIGNS.items(), ("frac", _fraction), ("sqrt", _root))]
    macros.add_context_category("ours", macros=ours, prepend=True)
    # A raised or lowered group is written as a fraction with one term, which gives it brackets too.
    latex = re.sub(r"(?<!\\)([_^])\{", r"\1\\frac{}{", latex)
    latex = re.sub(r"\\binom\{([^{}]*)\}\{([^{}]*)\}", r" C(\1, \2)", latex)
    text = latex2text.LatexNodes2Text(latex_context=macros).latex_to_text(latex)
    return squeeze(re.sub(r"\0(?=[^\W_])", " ", text)).replace("^∘", "°")


def _fraction(node: Any, l2tobj: Any) -> str:
    """A null character marks its end, where a letter or digit must not follow at once."""
    terms = [squeeze(l2tobj.nodelist_to_text([part])) for part in node.nodeargd.argnlist]
    return "/".join(term if _ONE_TERM.fullmatch(term) else f"({term})" for term in terms if term) + "\0"


def _root(node: Any, l2tobj: Any) -> str:
    degree, term = (l2tobj.nodelist_to_text([part]) for part in node.nodeargd.argnlist)
    return f"({term})^(1/{degree})" if degree else f"√({term})"
