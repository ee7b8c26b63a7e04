from pathlib import Path

import pytest

from aml_pipeline.config.loading import load_settings, overlay, parse_settings
from aml_pipeline.config.reference import reference
from aml_pipeline.errors import Refusal
from aml_pipeline_tests.registers import SETTINGS

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"register": {"label_delay": 7}}, "The nearest valid one is register.label_delay_days"),
        ({"register": {"columns": {"recipe": "paper"}}}, "The nearest valid one is register.recipe"),
        ({"register": {"first_month": "2025-13"}}, "is not a month"),
        ({"register": {"last_month": "2024-12"}}, "is before first_month"),
        ({"register": {"preset": "fm2"}}, "The presets are: amlworld, fm1, icij"),
        ({"register": {"columns": {"label": ""}}}, 'set unreviewed = "negative" or "unknown"'),
        ({"register": {"queue": {"share": 5}}}, "register.queue.share = 5"),
        ({"home": {"time_zone": "Almaty"}}, "is not a time zone"),
    ],
)
def test_a_wrong_setting_is_named(mistake, message):
    with pytest.raises(Refusal, match=message):
        parse_settings(overlay(SETTINGS, mistake))


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.toml")), ids=lambda path: path.stem)
def test_each_example_maps_a_job(example):
    settings = load_settings(example)
    assert settings.register_ or settings.alerts


def test_the_reference_page_is_that_of_the_code():
    assert (ROOT / "docs" / "settings.md").read_text(encoding="utf-8") == reference()
