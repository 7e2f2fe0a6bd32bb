"""A picture: how to draw it, and the files that it can become. Only here is matplotlib set up."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactmarkov.core import writer
from exactmarkov.core.characters import printable
from exactmarkov.errors import Error, InvalidInput, LimitExceeded, listed, quoted

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

INK, GREY = "#222222", "#8a8a8a"
BLUE, GREEN, RED = "#0072b2", "#009e73", "#d55e00"  # Okabe and Ito's, for colour-blind readers.

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Labels are the user's text.
    "svg.fonttype": "none",
    "svg.hashsalt": "exactmarkov",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "figure.figsize": (6.4, 4.0),
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.frameon": False,
    "legend.fontsize": 9,
}
_OPENINGS = (b"<svg", b"<?xml", b"\x89PNG", b"digraph chain {", b"flowchart LR\n")
_LARGEST_POWER = 100
_MISSING_GLYPH = r"Glyph (\d+) .*missing from"


def require_replaceable(path: Path) -> None:
    """No input is a picture, so none is ever overwritten, under any of its names."""
    writer.require_replaceable(path, "a picture", lambda start: start.startswith(_OPENINGS))


def write(path: Path, content: bytes) -> None:
    require_replaceable(path)
    writer.write_files([(path, content)])


class MissingExtra(Error, ImportError):
    """The `plot` extra is not installed."""


class Picture:
    """Something to save, embed or show in Jupyter. The same input gives the same bytes.

    `description` says in words what it shows.
    """

    def __init__(self, description: str, draw: Callable[[Figure], None]) -> None:
        self.description, self._draw = description, draw

    def figure(self) -> Figure:
        """A new matplotlib figure to adjust as you like. pyplot does not know of it."""
        with _house_style():
            from matplotlib.figure import Figure

            figure = Figure()
            self._draw(figure)
            return figure

    def to_svg(self) -> str:
        """One `<svg>` element, fit for a file or an HTML page. It refers to nothing outside itself."""
        from html import escape

        text = self._rendered("svg", dict.fromkeys(["Creator", "Date", "Format", "Type"])).decode()
        tag, _, body = text[text.index("<svg") :].partition(">")
        return f'{tag} role="img">\n <title>{escape(printable(self.description))}</title>{body}'

    def to_png(self) -> bytes:
        """Raises `InvalidInput` for a label that the font cannot show."""
        try:
            return self._rendered("png", {"Software": None}, missing_glyphs="error")
        except UserWarning as warning:
            if not (found := re.match(_MISSING_GLYPH, str(warning))):
                raise
            letter = chr(int(found[1]))
            raise InvalidInput(f"the font of PNG pictures has no {quoted(letter)}; save this one as SVG") from None

    def to_bytes(self, format: str) -> bytes:
        """The content of a file with that ending."""
        writers = self._writers()
        if format.lower() not in writers:
            raise InvalidInput(f"this picture has no format {quoted(format)}; the choices are {listed(writers)}")
        content = writers[format.lower()]()
        return content.encode() if isinstance(content, str) else content

    def save(self, path: str | PathLike[str]) -> None:
        """Write it in the format that the name's ending says, to a new file or over another picture."""
        write(Path(path), self.to_bytes(Path(path).suffix[1:]))

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"<{self.description}>"

    def _writers(self) -> dict[str, Callable[[], str | bytes]]:
        return {"svg": self.to_svg, "png": self.to_png}

    def _rendered(self, format: str, metadata: dict[str, Any], missing_glyphs: Any = "ignore") -> bytes:
        figure, file = self.figure(), io.BytesIO()
        with _house_style(missing_glyphs):
            figure.savefig(file, format=format, dpi=150, metadata=metadata)
        return file.getvalue()


def coordinate(number: Any, name: str) -> float:
    if abs(number) > 10**_LARGEST_POWER:
        raise LimitExceeded(f"{name} is too large to draw; the limit is 1e{_LARGEST_POWER}")
    return float(number)


def plain_logarithms(*axes: Axis) -> None:
    """Label logarithmic axes in plain text. matplotlib's own labels are mathtext, which is turned off."""
    from matplotlib.ticker import LogLocator

    for axis in axes:
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=[1] if high > 100 * low else [1, 2, 5], numticks=8))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")


@contextmanager
def _house_style(missing_glyphs: Any = "ignore") -> Iterator[None]:
    """Our settings whatever the user's are, which are put back afterwards. An SVG's viewer has its own fonts."""
    try:
        from matplotlib import style
    except ImportError:
        raise MissingExtra("SVG and PNG pictures need matplotlib: pip install 'exactmarkov[plot]'") from None
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings(missing_glyphs, _MISSING_GLYPH)
        yield
