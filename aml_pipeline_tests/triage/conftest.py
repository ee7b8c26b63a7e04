import pytest

from aml_pipeline_tests.alert_homes import VARIABLES, alert_home, alert_rows, history_rows, labelled


@pytest.fixture(scope="session")
def alerts(tmp_path_factory):
    """Labelled alerts that can feed every family. The last few have no history."""
    rows = alert_rows(unlabelled=0)
    return labelled(
        alert_home(tmp_path_factory.mktemp("alerts"), rows, history_rows(rows[:-3]), variables=VARIABLES)
    )
