"""What a column of observations holds, by its heading; and the order of rows in time."""

import re
from collections import Counter
from datetime import UTC, datetime
from itertools import pairwise, permutations
from typing import Any

from exactmarkov.core.notes import note
from exactmarkov.errors import Ambiguous, InvalidInput, listed, quoted, unknown
from exactmarkov.io.paste.margins import number_in
from exactmarkov.io.paste.rows import Rows
from exactmarkov.io.spelling.numerals import is_date, with_decimal_point

_HEADINGS = {
    "index": r"|#|index|idx|no|nr|row|rownames|unnamed 0|notes?|remarks?|comments?",
    "by": r"(?:\w+ ?)?id|subject|patient|person|individual|user|customer|participant|session|case|unit|name|run|seq"
    r"|student|respondent|member|account|employee",
    "time": r"t|time(?: ?(?:stamp|step|point))?|date(?:time)?|hour|day|week|month|quarter|year|step|visit|wave|period",
    "column": r"states?|status|observations?|obs|symbols?|values?|data|labels?|sequence|path",
}
_IN_TURN = "mon tue wed thu fri sat sun mon|jan feb mar apr may jun jul aug sep oct nov dec|from to|before after"
_WRAPPING = r"minute|hour|day|week|month|quarter"
KEYS = "{ file = '…', column = 'state', by = 'id', time = 'day' }"
_LONGEST_GAP = 10_000


def folded(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", heading.casefold()))


def role_of(heading: str) -> str | None:
    words = folded(re.sub(r"\s*[(\[].*", "", heading))
    return next((role for role, pattern in _HEADINGS.items() if re.fullmatch(pattern, words)), None)


def head_steps(headings: list[str]) -> bool:
    """Whether these head the steps of a sequence, as 0, 1, 2 and day1, day2 and Mon, Tue do."""
    if len(headings) < 2:
        return False
    if all(map(is_date, headings)):
        return True
    found = [re.fullmatch(r"(\D*)([0-9]{1,9})", heading) for heading in headings]
    parts = [(each[1], int(each[2])) for each in found if each]
    if len(parts) == len(headings):
        return all(a[0] == b[0] and a[1] < b[1] for a, b in pairwise(parts))
    words = list(map(folded, headings))
    return " ".join(words) in _IN_TURN.split("|") or (len(words) > 2 and " ".join(x[:3] for x in words) in _IN_TURN)


def column_at(key: str | int, header: list[str]) -> int:
    if isinstance(key, int) and not isinstance(key, bool) and 1 <= key <= len(header):
        return key - 1
    for spelled in (str, folded):
        if len(found := [j for j, heading in enumerate(header) if spelled(heading) == spelled(str(key))]) == 1:
            return found[0]
    raise unknown("column", key, header)


def in_time(name: str, groups: dict[str, Rows], column: int, heading: str) -> list[Rows]:
    """Each group in the order of its times, with an empty row for a step that is skipped."""
    times = _times({row[column] for rows in groups.values() for row in rows}, heading)
    if not times:
        note(f"{name}: the times are not numbers or ISO dates, so the rows keep their order.")
        return list(groups.values())
    are_numbers = not isinstance(next(iter(times.values())), datetime)
    if re.fullmatch(_WRAPPING, folded(heading)) and are_numbers:
        for rows in groups.values():
            found = [times[row[column]] for row in rows]
            if len(found) > 2 and found[-1] < found[0] and sum(b < a for a, b in pairwise(found)) == 1:
                raise Ambiguous(f"{quoted(heading)} may start again, or be out of order; give times that run on")
    ordered = [sorted(rows, key=lambda row: times[row[column]]) for rows in groups.values()]
    gaps = Counter(times[b[column]] - times[a[column]] for rows in ordered for a, b in pairwise(rows))
    step = min(gaps, default=None)
    if step is not None and not step:
        raise Ambiguous(f"two rows of one sequence have the same {quoted(heading)}; name its id, as in {KEYS}")
    if len(gaps) < 2 or step is None:
        return ordered
    if not are_numbers or 2 * gaps[step] < gaps.total() or any((gap / step).denominator != 1 for gap in gaps):
        note(f"{name}: the times are not evenly spaced, and each row is taken for one step.")
        return ordered
    filled = []
    for rows in ordered:
        filled.append(rows[:1])
        for a, b in pairwise(rows):
            filled[-1] += [[]] * min(int((times[b[column]] - times[a[column]]) / step) - 1, _LONGEST_GAP) + [b]
    return filled


def require_in_order(name: str, header: list[str], body: Rows, clocks: list[int], by: int | None) -> None:
    """Several columns make up the time, and which counts most is not known. So the rows are never moved."""
    headings = listed(quoted(header[j]) for j in clocks)
    note(f"{name}: the times are under {headings}, so the rows keep their order.")
    rows = [row for row in body if any(row)]
    times = {j: _times({row[j] for row in rows}, header[j]) for j in clocks}
    rows.sort(key=lambda row: "" if by is None else row[by])
    steps = [(a, b) for a, b in pairwise(rows) if by is None or a[by] == b[by]]
    if all(times.values()) and not any(
        all([times[j][a[j]] for j in order] <= [times[j][b[j]] for j in order] for a, b in steps)
        for order in permutations(clocks, min(len(clocks), 3))
    ):
        raise Ambiguous(f"the rows are not in the order of {headings}; sort them, or name one `time` column")


def _times(texts: set[str], heading: str) -> dict[str, Any]:
    """A number or a date for each text, or nothing if they are neither."""
    if all(re.fullmatch(r"(?:19|20)[0-9]{2}-?(?:0[1-9]|1[0-2])", text) for text in texts):
        return {text: number_in(str(12 * int(text[:4]) + int(text[-2:]))) for text in texts}
    dates = {text: _date(text) for text in texts}
    if None not in dates.values():
        return dates
    numbers = {text: number_in(with_decimal_point(text)) for text in texts}
    if None not in numbers.values():
        return numbers
    others = sorted(text for text in texts if dates[text] is None and numbers[text] is None)
    if 0 < 2 * len(others) < len(texts):
        raise InvalidInput(f"{quoted(others[0])} is not a time like the others under {quoted(heading)}")
    return {}


def _date(text: str) -> datetime | None:
    if not re.match(r"(?:19|20)[0-9]{6}(?![0-9.])|[0-9]{4}-", text):
        return None
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return None
    return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
