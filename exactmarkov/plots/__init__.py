"""Pictures of chains and HMMs. Each function gives a `Picture`; matplotlib is loaded only when one is drawn."""

from importlib import import_module
from typing import TYPE_CHECKING

from exactmarkov.plots.picture import MissingExtra as MissingExtra
from exactmarkov.plots.picture import Picture as Picture

if TYPE_CHECKING:
    from exactmarkov.plots.diagram import state_diagram as state_diagram
    from exactmarkov.plots.inference import float_error as float_error
    from exactmarkov.plots.inference import posteriors as posteriors
    from exactmarkov.plots.learning import recursive_ml as recursive_ml
    from exactmarkov.plots.learning import trajectory as trajectory
    from exactmarkov.plots.likelihood import zeros as zeros
    from exactmarkov.plots.mixing import convergence as convergence
    from exactmarkov.plots.mixing import eigenvalues as eigenvalues

PICTURES = {  # Those of a model, each with its module, which loads on first use.
    "state_diagram": "diagram",
    "convergence": "mixing",
    "eigenvalues": "mixing",
    "posteriors": "inference",
    "float_error": "inference",
    "zeros": "likelihood",
    "recursive_ml": "learning",
}

if not TYPE_CHECKING:
    _MODULES = PICTURES | {"trajectory": "learning"}
    __all__ = ["MissingExtra", "Picture", *_MODULES]

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
