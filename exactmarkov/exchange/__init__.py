"""The model files of PRISM and Storm. The formats are loaded only when such a file is met."""

from collections.abc import Sequence
from pathlib import Path

from exactmarkov.chains.listings import Listing
from exactmarkov.chains.model import Model
from exactmarkov.errors import InvalidInput, listed
from exactmarkov.states import Label

SUFFIXES = (".tra", ".pexp", ".drn")


def is_model_file(path: Path) -> bool:
    return _suffix(path) in SUFFIXES


def read(path: Path) -> Listing:
    from exactmarkov.exchange import drn, files, prism

    text = files.read(path)
    if _suffix(path) == ".drn":
        return drn.read(text)
    return prism.read(text, [files.Companion.at(each, path) for each in companions(path)])


def companions(path: Path) -> list[Path]:
    """The files of labels and rewards that are read with it."""
    from exactmarkov.exchange import files, prism

    return files.companions(path, prism.COMPANIONS) if _suffix(path) == ".tra" else []


def write(model: Model, start: Sequence[Label], path: Path, *, overwrite: bool) -> tuple[Path, ...]:
    """Save the model, with `start` as its initial states if there are any, and return the files written."""
    from exactmarkov.exchange import drn, files, prism, writing

    if not is_model_file(path):
        raise InvalidInput(f"the name must end in {listed(SUFFIXES)}, or one of those and .gz")
    outline = writing.Outline.of(model, start)
    if _suffix(path) != ".tra":
        texts = {path: drn.written(outline) if _suffix(path) == ".drn" else "\n".join(prism.written(outline).values())}
    else:
        texts = {files.beside(path, ending): text for ending, text in prism.written(outline).items()}
        files.require_own(path, texts, prism.COMPANIONS)
    files.write(texts, overwrite=overwrite)
    return tuple(texts)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
