"""Writing a marked class to files. All are checked before any is written, and no input is ever overwritten."""

import json
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from exactmarkov.errors import InvalidInput
from exactmarkov.grading import reports, tables
from exactmarkov.grading.gradebook import Gradebook, Student
from exactmarkov.writer import write_files

Target: TypeAlias = str | PathLike[str]

_TABLES = {"Marks": tables.marks, "Review": tables.review, "Summary": tables.summary, "Answers": tables.answers}
_LONGEST_NAME = 50
_DEVICES = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]", re.IGNORECASE)  # No file on Windows may be called so.


def write(
    book: Gradebook,
    *marks: Target,
    review: Target | None = None,
    summary: Target | None = None,
    feedback: Target | None = None,
    gradescope: Target | None = None,
) -> list[Path]:
    """Write the files named, and return their paths.

    Args:
        marks: .csv; .xlsx, which has the other tables too; or .json, Gradescope's results for a class of one.
        review: .csv or .xlsx, for the answers that a person has to look at.
        summary: .csv or .xlsx, for the outcomes and common mistakes of each question.
        feedback: a folder, for NAME.txt for each student.
        gradescope: a folder, for NAME/results.json for each student.
    """
    files = [(Path(path), _marks(book, Path(path))) for path in marks]
    for path, title in ((review, "Review"), (summary, "Summary")):
        files += [] if path is None else [(Path(path), _tables(book, Path(path), title))]
    for name, student in _file_names(book.students) if feedback or gradescope else ():
        if feedback:
            lines = "".join(f"{line}\n" for line in reports.feedback_lines(book, student))
            files.append((Path(feedback, f"{name}.txt"), lines.encode(errors="replace")))
        if gradescope:
            files.append((Path(gradescope, name, "results.json"), _results(book, student)))
    write_files(files, inputs=book.inputs, folders=True)
    return [path for path, _ in files]


def _marks(book: Gradebook, path: Path) -> bytes:
    if path.suffix.lower() != ".json":
        return _tables(book, path, *_TABLES)
    if len(book.students) > 1:
        count = f"Gradescope's results.json is for one student, and there are {len(book.students)}"
        raise InvalidInput(f"{path}: {count}; --gradescope FOLDER writes one for each, and --json prints the class")
    return _results(book, book.students[0])


def _tables(book: Gradebook, path: Path, *titles: str) -> bytes:
    if path.suffix.lower() == ".xlsx":
        return tables.as_xlsx({title: _TABLES[title](book) for title in titles})
    if path.suffix.lower() != ".csv":
        raise InvalidInput(f"{path}: end the name in .csv or .xlsx")
    return tables.as_csv(_TABLES[titles[0]](book))


def _results(book: Gradebook, student: Student) -> bytes:
    return json.dumps(reports.gradescope_data(book, student), indent=2).encode()


def _file_names(students: Iterable[Student]) -> Iterator[tuple[str, Student]]:
    """Letters, digits and hyphens only, and different even where case does not count."""
    counts: dict[str, int] = {}
    for student in students:
        name = "-".join(re.findall(r"[^\W_]+", student.label))[:_LONGEST_NAME] or "student"
        count = counts[name.casefold()] = counts.get(name.casefold(), bool(_DEVICES.fullmatch(name))) + 1
        yield name if count == 1 else f"{name}_{count}", student
