"""The real daemon and web server."""

import psutil

from aml_pipeline.planning.inventory import Inventory
from aml_pipeline_tests.registers import champion, deliver, register_rows, worklists
from aml_pipeline_tests.servers import graphql, serving, wait_for

LOCATION = {"repositoryLocationName": "aml_pipeline.definitions", "repositoryName": "__repository__"}
STATES = """{ repositoriesOrError { ... on RepositoryConnection { nodes {
    schedules { scheduleState { status } } sensors { sensorState { status } } } } } }"""
TICK = """mutation($schedule: ScheduleSelector!) {
    scheduleDryRun(selectorData: $schedule, timestamp: 1746057600) {
    ... on DryRunInstigationTick { evaluationResult {
    runRequests { jobName tags { key value } assetSelection { path } } } } } }"""
LAUNCH = "mutation($run: ExecutionParams!) { launchRun(executionParams: $run) { __typename } }"


def tick_schedule(dagster):
    """What the UI does to preview a tick and launch its runs."""
    tick = graphql(dagster, TICK, schedule=LOCATION | {"scheduleName": "monthly_retraining"})
    for request in tick["scheduleDryRun"]["evaluationResult"]["runRequests"] or ():
        selector = LOCATION | {"jobName": request["jobName"], "assetSelection": request["assetSelection"]}
        launched = graphql(
            dagster, LAUNCH, run={"selector": selector, "executionMetadata": {"tags": request["tags"]}}
        )
        assert launched["launchRun"]["__typename"] == "LaunchRunSuccess"


def test_a_dropped_file_is_queued_and_the_schedule_brings_a_new_version(home_copy):
    def facts(table):
        return Inventory(home_copy).facts(table, "2025-05")

    with serving(home_copy) as (server, dagster, _):
        deliver(home_copy, register_rows("2025-05-01", days=2, seed=1), "may.csv")
        (location,) = graphql(dagster, STATES)["repositoriesOrError"]["nodes"]
        assert location == {
            "schedules": [{"scheduleState": {"status": "RUNNING"}}],
            "sensors": [{"sensorState": {"status": "RUNNING"}}],
        }
        wait_for(lambda: facts("worklists"))
        assert list(worklists(home_copy))[-1] == "2025-05-02_worklist-001"
        assert (facts("scores")["scored_by"], facts("scores")["version"]) == ("champion", 2)

        tick_schedule(dagster)
        wait_for(lambda: facts("scores")["scored_by"] == "own model")
        assert (facts("model_in_force")["challenger"], facts("model_in_force")["decision"]) == (3, "promoted")
        assert champion(home_copy) == 3

        processes = psutil.Process(server.pid).children(recursive=True)
        listening = [
            c
            for c in psutil.net_connections()
            if c.status == "LISTEN" and c.pid in {p.pid for p in processes}
        ]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
    assert not psutil.wait_procs(processes, 10)[1]
