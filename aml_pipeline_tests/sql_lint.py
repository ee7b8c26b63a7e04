"""A pytest plugin that saves the queries of `sql/` as the tests render them, for the linter.

    python -m pytest -p aml_pipeline_tests.sql_lint && sqlfluff lint build/sql

The templates take settings and feature declarations as context, which sqlfluff's templater cannot supply.
"""

import shutil
from pathlib import Path

import jinja2
import pytest

from aml_pipeline.store.files import write_text
from aml_pipeline.store.sql import SQL_FOLDER

RENDERED = Path(__file__).parent.parent / "build" / "sql"


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        shutil.rmtree(RENDERED, ignore_errors=True)
    render = jinja2.Template.render

    def render_and_save(template, *arguments, **context):
        text = render(template, *arguments, **context)
        if (source := Path(template.filename or "")).is_relative_to(SQL_FOLDER):
            saved = RENDERED / source.relative_to(SQL_FOLDER)
            # The longest rendering tends to take the most branches of its template.
            if not saved.exists() or saved.stat().st_size < len(text):
                write_text(saved, text)
        return text

    patch = pytest.MonkeyPatch()
    patch.setattr(jinja2.Template, "render", render_and_save)
    config.add_cleanup(patch.undo)


def pytest_terminal_summary(terminalreporter):
    queries = [path for path in SQL_FOLDER.rglob("*.sql") if path.read_text("utf-8").startswith("--")]
    names = sorted(path.relative_to(SQL_FOLDER) for path in queries)
    if unseen := [str(name) for name in names if not (RENDERED / name).exists()]:
        terminalreporter.line(f"No test process rendered these, so they go unlinted: {', '.join(unseen)}")
