"""`.explain()` and display in Jupyter, for the classes of any layer.

Both are written far above most of the classes that offer them. `_notebook` is the one import in the package that goes
up the layers. It runs only when something is shown or explained, so nothing else loads that code.
"""

from typing import TYPE_CHECKING, Any, TypeVar

from exactmarkov.errors import Undefined

if TYPE_CHECKING:
    from exactmarkov.report.derivations import Derivation


Result = TypeVar("Result")


def _notebook() -> Any:
    from exactmarkov.report import notebook

    return notebook


def explanation(thing: object, /, *ask: str, **given: object) -> "Derivation":
    derivation: Derivation = _notebook().explanation(thing, *ask, **given)
    return derivation


def as_latex(entry: object) -> str:
    return str(_notebook().as_latex(entry))


class Shown:
    """Renders in Jupyter as labelled mathematics."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return str(_notebook().rendered(self, "html"))

    def _repr_markdown_(self) -> str:
        return str(_notebook().rendered(self, "markdown"))

    def _repr_latex_(self) -> str:
        return str(_notebook().rendered(self, "latex"))


def shown_in_notebooks(record: type[Result]) -> type[Result]:
    """`Shown` for a named tuple, which can have no other base."""
    for name in ("_repr_html_", "_repr_markdown_", "_repr_latex_"):
        setattr(record, name, getattr(Shown, name))
    return record


class ShownResult(Shown):
    """A result that remembers which ask gave it. One made from it, or a pickled copy, does not."""

    _asked: tuple[object, str, dict[str, Any]] | None = None

    def remember(self, model: object, ask: str, given: dict[str, Any]) -> None:
        vars(self)["_asked"] = model, ask, given

    def explain(self) -> "Derivation":
        """The `Derivation` of this result."""
        if self._asked is None:
            raise Undefined("this did not come straight from an ask; use the model's explain(ask, ...)")
        model, ask, given = self._asked
        return explanation(model, ask, **given)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_asked"}
