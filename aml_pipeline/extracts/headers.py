"""Finding the header among a file's first rows, and each field's column in it."""

import difflib
from collections import Counter
from collections.abc import Sequence

from aml_pipeline.extracts.contract import name_key
from aml_pipeline.extracts.fields import Field, FileRefusal, quoted

HEAD_ROWS = 100
"""The header is looked for in this many rows."""


def find_header(rows: Sequence[Sequence[str]], fields: Sequence[Field]) -> tuple[int, int]:
    """How many fields the header names, and its index. Titles above it fill fewer cells than the table."""
    wanted = [set(map(name_key, field.alternatives)) for field in fields]
    named = [
        sum(not keys.isdisjoint(row) for keys in wanted) for row in (set(map(name_key, r)) for r in rows)
    ]
    if any(named):
        return max(named), named.index(max(named))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    enough = 0.7 * max(filled, default=0)
    return 0, next((index for index, count in enumerate(filled) if count > enough), 0)


def column_names(header: Sequence[str]) -> list[str]:
    """The second `Account` is `Account.1`. A column without a name keeps the empty one."""
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        name, key = " ".join(cell.split()), name_key(cell)
        names.append(f"{name}.{seen[key]}" if name and seen[key] else name)
        seen[key] += 1
    return names


def locate(header: Sequence[str], fields: Sequence[Field]) -> list[int | None]:
    """Each field's position in the header."""
    names = column_names(header)
    positions = {name_key(name): position for position, name in enumerate(names) if name}
    repeated = {key for key, count in Counter(map(name_key, header)).items() if key and count > 1}
    positions |= {f"{key}.0": positions[key] for key in repeated if key in positions}
    found = [next((key for key in map(name_key, f.alternatives) if key in positions), None) for f in fields]
    if missing := [field for field, key in zip(fields, found, strict=True) if field.required and not key]:
        raise _missing(missing, [name for name in names if name])
    for field, key in zip(fields, found, strict=True):
        if key in repeated and f"{key}.1" not in found:
            name = names[positions[key]]
            raise FileRefusal(
                f"more than one column is named {name!r}",
                f'In {field.section}, write "{name}.0" for the first or "{name}.1" for the second.',
            )
    return [positions[key] if key else None for key in found]


def _missing(fields: Sequence[Field], names: Sequence[str]) -> FileRefusal:
    wanted = ", ".join(" or ".join(map(repr, field.alternatives)) for field in fields)
    first = fields[0]
    nearest = difflib.get_close_matches(first.alternatives[0], names, n=1)
    listed = ", ".join(map(quoted, names[:30])) + (", …" if len(names) > 30 else "")
    hint = f"The nearest is {quoted(nearest[0])}." if nearest else f"Its columns are: {listed or 'none'}."
    remedy = first.remedy or f"Correct the file, or the name in {first.section}."
    return FileRefusal(f"it has no column {wanted}", f"{hint} {remedy}")
