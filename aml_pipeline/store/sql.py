"""The queries in `sql/`. Names and values from users enter them only through `ident` and `literal`."""

import math
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import jinja2

_PACKAGE = Path(__file__).parent.parent
# The wheel carries `sql/` inside the package; a checkout has it beside the package.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


def ident(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float() if not math.isfinite(value):
            return f"cast('{value}' as double)"
        case int() | float() | Decimal():
            return str(value)
        case datetime():
            return f"timestamp '{value.isoformat(' ')}'"
        case date():
            return f"date '{value.isoformat()}'"
        case str() | Path():
            return "'" + str(value).replace("'", "''") + "'"
        case list() | tuple():
            return "[" + ", ".join(map(literal, value)) + "]"
    raise TypeError(f"{type(value).__name__} has no SQL literal")


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(SQL_FOLDER),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(ident=ident, literal=literal)


def render(query: str, /, **context: object) -> str:
    """The text of `sql/<query>.sql`, such as `render("register/labels", span=...)`."""
    return _templates.get_template(f"{query}.sql").render(context)
