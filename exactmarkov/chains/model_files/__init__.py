"""The model files of PRISM and Storm. The formats are loaded only when such a file is met."""

from collections.abc import Sequence
from pathlib import Path

from exactmarkov.chains.building.matrices import Listing
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core.states import Label
from exactmarkov.errors import InvalidInput, listed

SUFFIXES = (".tra", ".pexp", ".drn")


def is_model_file(path: Path) -> bool:
    return _suffix(path) in SUFFIXES


def read(path: Path) -> Listing:
    from exactmarkov.chains.model_files import archives, drn, prism

    text = archives.read(path)
    if _suffix(path) == ".drn":
        return drn.read(text)
    return prism.read(text, [archives.Companion.at(each, path) for each in companions(path)])


def companions(path: Path) -> list[Path]:
    """The files of labels and rewards that are read with it."""
    from exactmarkov.chains.model_files import archives, prism

    return archives.companions(path, prism.COMPANIONS) if _suffix(path) == ".tra" else []


def write(model: StoredChain, start: Sequence[Label], path: Path, *, overwrite: bool) -> tuple[Path, ...]:
    """Save the model, with `start` as its initial states if there are any, and return the files written."""
    from exactmarkov.chains.model_files import archives, drn, numbering, prism

    if not is_model_file(path):
        raise InvalidInput(f"the name must end in {listed(SUFFIXES)}, or one of those and .gz")
    outline = numbering.Outline.of(model, start)
    if _suffix(path) != ".tra":
        texts = {path: drn.written(outline) if _suffix(path) == ".drn" else "\n".join(prism.written(outline).values())}
    else:
        texts = {archives.beside(path, ending): text for ending, text in prism.written(outline).items()}
        archives.require_own(path, texts, prism.COMPANIONS)
    archives.write(texts, overwrite=overwrite)
    return tuple(texts)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
