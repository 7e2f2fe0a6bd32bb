"""Reading a derivation's LaTeX back and evaluating it in SymPy, so that each displayed equation can be checked."""

import re

import sympy

from exactmarkov.report.blocks import Equations, Table
from exactmarkov.report.formats import latex

_LABELS = r"\\text\{[^{}]*\}(?: \\to \\text\{[^{}]*\})*"
_NAME = (
    rf"(?:\{{\\[a-z]+\}}|\\operatorname\{{Var\}}|(?<![\\a-zA-Z])[a-zA-Z](?![a-zA-Z]))(?:_\{{\d+\}})?(?:\({_LABELS}\))?"
)
_TOKEN = re.compile(rf"\\text\{{undetermined\}}|({_NAME})|(\d+\.?\d*)|\\operatorname\{{(\w+)\}}|\\[a-z]+|\\,|[{{}}^]")
_PLAIN = {r"\cdot": "*", r"\,": "*", "{": "(", "}": ")", "^": "**", r"\left": "", r"\right": ""}
_PLAIN |= {r"\frac": "frac", r"\sqrt": "sqrt", r"\text{undetermined}": "undetermined"}
_FUNCTIONS = vars(sympy) | {
    "frac": lambda top: lambda bottom: top / bottom,
    "max": sympy.Max,
    "gcd": lambda *numbers: sympy.gcd_list(numbers),
    "tr": sympy.trace,
    "undetermined": sympy.Symbol("undetermined"),
    "Delta": lambda a, b: sympy.Integer(a == b),
}


def value(text, names):
    """Raises KeyError for a name that has no value."""
    text = re.sub(r"\\begin\{array\}\{c+\}(.*?)\\end\{array\}", r"<\1>", text).replace(r"\\[3pt]", ";")
    text = re.sub(r"(?:\\left)?\\vert (.*?)(?:\\right)?\\vert ", r"\\operatorname{Abs}(\1)", text)
    text = re.sub(r"\[(\w) = (\d+)\]", r"\\operatorname{Delta}(\1, \2)", text)

    def spelt(found):
        name, number, function = found.groups()
        return f"names[{name!r}]" if name else f"Rational('{number}')" if number else function or _PLAIN[found[0]]

    source = _TOKEN.sub(spelt, text).replace("<", "Matrix([[").replace(">", "]])").replace(";", "],[").replace("&", ",")
    return eval(source.strip(), _FUNCTIONS, {"names": names})


def relations(blocks):
    """Each displayed (left, sign, right), those in the cells of tables included."""
    equations = [each for block in blocks if isinstance(block, Equations) for each in block.equations]
    cells = (cell for block in blocks if isinstance(block, Table) for row in block.rows for cell in row)
    equations += [
        cell.parts
        for cell in cells
        if getattr(cell, "kind", "") == "row" and cell.parts[1:2] and cell.parts[1].text in ("=", "≈")
    ]
    for equation in equations:
        for left, sign, right in zip(equation[::2], equation[1::2], equation[2::2], strict=False):
            if sign.text != "⇒":
                yield latex.formula(left), sign.text, latex.formula(right)


def check(derivation, **known):
    """Assert every relation. A name has the value that the derivation itself gives it. Returns those values."""
    names = {
        r"{\infty}": sympy.oo,
        r"{\pi}": sympy.pi,
        "i": sympy.I,
        "n": sympy.Integer(5),
        "t": sympy.Rational(1, 3),
        "x": sympy.Integer(7),
    }
    names |= known
    found = [each for each in relations(derivation.steps) if not re.search("Root|a formula of", each[0] + each[2])]
    if matrices := [right for _, _, right in found if "array" in right]:
        names["I"] = sympy.eye(matrices[0].partition(r"\end")[0].count("[3pt]") + 1)
    spec = None
    for k, (left, sign, right) in enumerate(found):
        spec = spec if k and left == found[k - 1][2] and not re.fullmatch(_NAME, left) else left
        if re.fullmatch(_NAME, spec) and spec not in names and sign != "≠":
            try:
                names[spec] = value(right, names)
            except KeyError:
                continue
    for left, sign, right in found:
        a, b = (value(side, names) for side in (left, right))
        assert _agree(a, b, sign) == (sign != "≠"), f"{left} {sign} {right}\n\n{derivation}"
    return names


def _agree(a, b, sign):
    if a == b:
        return True
    pairs = zip(a, b, strict=True) if isinstance(a, sympy.MatrixBase) else [(a, b)]
    tolerance = sympy.Rational(1, 10**4 if sign == "≈" else 10**30)
    return all(
        x == y
        if sign != "≈" and x.is_Rational and y.is_Rational
        else abs((x - y).evalf(40)) <= tolerance * (abs(y.evalf()) + int(sign != "≈"))
        for x, y in pairs
    )
