from pathlib import Path

import dagster
import numpy as np
import pytest

from aml_pipeline.assets.stellargraph import embed_through_pipes
from aml_pipeline_tests.planted_graphs import edge_table, finds_its_community, home_with_graph, planted_edges

pytestmark = pytest.mark.stellargraph
PYTHON = Path(__file__).parents[2] / ".venv-stellargraph/bin/python"


def materialize(folder, edges, seed=0):
    """The embedding, and everything that the run logged."""
    home = home_with_graph(folder, engine="stellargraph", python=str(PYTHON))
    made = []

    @dagster.asset(
        partitions_def=dagster.MonthlyPartitionsDefinition("2025-01", fmt="%Y-%m", end_date="2025-03")
    )
    def bank_embeddings(context: dagster.AssetExecutionContext) -> dagster.MaterializeResult:
        made.append(embed_through_pipes(context, home, edges, seed))
        return dagster.MaterializeResult()

    with dagster.DagsterInstance.ephemeral() as instance:
        result = dagster.materialize([bank_embeddings], partition_key="2025-02", instance=instance)
        return made[0], repr(instance.all_logs(result.run_id))


def test_it_recovers_communities_repeatably_and_leaves_no_trace(tmp_path, monkeypatch, capfd):
    user_folder = tmp_path / "user"
    user_folder.mkdir()
    monkeypatch.setenv("HOME", str(user_folder))
    edges = planted_edges()

    embedding, log = materialize(tmp_path / "home", edges)
    again, _ = materialize(tmp_path / "home", edges.iloc[::-1])

    assert finds_its_community(embedding).mean() > 0.9
    assert np.array_equal(embedding.vectors, again.vectors)
    assert "StellarGraph 1.2.1 made 2,400 walks" in log
    assert "Банк" not in log + "".join(capfd.readouterr())
    assert not list(user_folder.iterdir())
    assert not list((tmp_path / "home/.scratch").iterdir())


def test_a_graph_without_links(tmp_path):
    embedding, _ = materialize(tmp_path, edge_table(("a", "a", 1)))

    assert embedding.lookup(["a", "b"])[1].tolist() == [False, True]
