"""Records finished work in MLflow. Every call can be repeated, so a killed step simply runs again."""

import json
import math
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID
from mlflow.utils.validation import MAX_PARAM_VAL_LENGTH

from aml_pipeline.home import Home
from aml_pipeline.store.locks import lock
from aml_pipeline.store.partitions import digest
from aml_pipeline.tracking import location
from aml_pipeline.tracking.bundle import Columns, save_bundle

NOTE = "mlflow.note.content"
"""The tag that MLflow shows as a run's description. It is Markdown, so it can link back to Dagster."""

_IDENTITY = "aml_identity"
_FINGERPRINT = "fingerprint"


@dataclass(frozen=True)
class RecordedRun:
    run_id: str
    url: str


class Tracker:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._remote = location.remote_uri()
        self._uri = self._remote or location.open_database(home)
        self.client = MlflowClient(tracking_uri=self._uri, registry_uri=self._uri)

    def record(
        self,
        experiment: str,
        key: Mapping[str, str],
        name: str,
        *,
        fingerprint: str = "",
        params: Mapping[str, object] = {},
        metrics: Mapping[str, float | None] = {},
        tags: Mapping[str, object] = {},
        artifacts: Mapping[str, Path] = {},
        parent: str | None = None,
    ) -> RecordedRun:
        """Creates or updates the one active run that has these `key` tags under this `parent`.

        MLflow's parameters cannot change. So another fingerprint, or another value of a parameter, retires
        the run and its children (a soft delete) and starts a new one. `artifacts` maps the name that a file
        gets in the run, such as `plots/recall.png`, to the file.
        """
        texts = {param: _text(value)[:MAX_PARAM_VAL_LENGTH] for param, value in params.items()}
        with self._exclusive():
            experiment_id = self._experiment_id(experiment)
            run = self._find(experiment_id, key, parent)
            if run and _is_superseded(run, fingerprint, texts):
                self._retire(run)
                run = None
            if run is None:
                identity = {**key, _IDENTITY: digest(dict(key), parent), _FINGERPRINT: fingerprint}
                if parent:
                    identity[MLFLOW_PARENT_RUN_ID] = parent
                run = self.client.create_run(experiment_id, tags=identity, run_name=name)
            self._log(run, texts, metrics, tags, artifacts)
            if run.info.status != "FINISHED":
                self.client.set_terminated(run.info.run_id)
            return self._recorded(run)

    def find(self, experiment: str, key: Mapping[str, str], parent: str | None = None) -> RecordedRun | None:
        """The active run that `record` made for this key."""
        with self._exclusive():
            found = self.client.get_experiment_by_name(experiment)
            run = self._find(found.experiment_id, key, parent) if found else None
            return self._recorded(run) if run else None

    def update(
        self,
        run_id: str,
        metrics: Mapping[str, float | None] = {},
        tags: Mapping[str, object] = {},
        artifacts: Mapping[str, Path] = {},
    ) -> None:
        """Adds what became known after an active run was recorded."""
        with self._exclusive():
            self._log(self.client.get_run(run_id), {}, metrics, tags, artifacts)

    def register(
        self,
        run_id: str,
        name: str,
        folder: Path,
        loader: str,
        fingerprint: str,
        columns: Columns,
        tags: Mapping[str, object] = {},
    ) -> int:
        """The version of model `name` that has this fingerprint, made from `folder` if there is none.

        `loader` is `module:function`, and the model predicts by `function(folder).score(frame)`.
        """
        with self._exclusive():
            if not self.client.search_registered_models(f"name = '{name}'"):
                self.client.create_registered_model(name)
            same = f"name = '{name}' and tags.{_FINGERPRINT} = '{fingerprint}'"
            if versions := self.client.search_model_versions(same):
                return int(versions[0].version)
            run = self.client.get_run(run_id)
            place = f"model-{digest(name, fingerprint)}"
            with self._staging(run) as staged:
                save_bundle(staged / place, folder, loader, columns)
            # One transaction makes the version and its tags, and only once its files are all in place.
            version = self.client.create_model_version(
                name,
                source=f"{run.info.artifact_uri}/{place}",
                run_id=run_id,
                tags={tag: _text(value) for tag, value in tags.items()} | {_FINGERPRINT: fingerprint},
            )
            return int(version.version)

    def set_alias(self, name: str, alias: str, version: int | None) -> None:
        """Points the alias at a version, or at nothing."""
        with self._exclusive():
            if version is not None:
                self.client.set_registered_model_alias(name, alias, str(version))
            elif self.client.search_registered_models(f"name = '{name}'"):
                self.client.delete_registered_model_alias(name, alias)

    def tag_version(self, name: str, version: int, tags: Mapping[str, object]) -> None:
        with self._exclusive():
            for tag, value in tags.items():
                self.client.set_model_version_tag(name, str(version), tag, _text(value))

    def close_abandoned(self) -> None:
        """Retires the runs that a killed process left half written. Every other call does so too."""
        with self._exclusive():
            pass

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with lock(self._home, "mlflow"):
            # Our runs are unfinished only while their writer holds this lock. People's own runs are left be.
            experiments = [experiment.experiment_id for experiment in self.client.search_experiments()]
            unfinished = f"attributes.status != 'FINISHED' and tags.{_IDENTITY} like '%'"
            for run in self.client.search_runs(experiments, unfinished):
                self.client.set_terminated(run.info.run_id, "KILLED")
                self._retire(run)
            yield

    def _experiment_id(self, name: str) -> str:
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            return self.client.create_experiment(
                name,
                artifact_location=None if self._remote else f"{location.artifact_root(self._home)}/{name}",
                # Opens the UI on the table of runs and not on the pages for language models.
                tags={"mlflow.experimentKind": "custom_model_development"},
            )
        if experiment.lifecycle_stage == "deleted":
            # A deleted experiment keeps its name, so no new one could take its place.
            self.client.restore_experiment(experiment.experiment_id)
        return experiment.experiment_id

    def _find(self, experiment_id: str, key: Mapping[str, str], parent: str | None) -> Run | None:
        """The newest such run. Older ones are active only if someone restored them, and are retired again."""
        runs = self.client.search_runs([experiment_id], f"tags.{_IDENTITY} = '{digest(dict(key), parent)}'")
        for older in runs[1:]:
            self._retire(older)
        return runs[0] if runs else None

    def _retire(self, run: Run) -> None:
        # Children first: a kill in between must not leave them without a parent to be found by.
        children = f"tags.`{MLFLOW_PARENT_RUN_ID}` = '{run.info.run_id}'"
        for child in self.client.search_runs([run.info.experiment_id], children):
            self._retire(child)
        self.client.delete_run(run.info.run_id)

    def _log(
        self,
        run: Run,
        params: Mapping[str, str],
        metrics: Mapping[str, float | None],
        tags: Mapping[str, object],
        artifacts: Mapping[str, Path],
    ) -> None:
        now_ms = time.time_ns() // 1_000_000
        self.client.log_batch(
            run.info.run_id,
            metrics=[Metric(name, value, now_ms, 0) for name, value in _changed(run, metrics).items()],
            params=[Param(name, value) for name, value in params.items() if name not in run.data.params],
            tags=[RunTag(name, _text(value)) for name, value in tags.items()],
            synchronous=True,
        )
        if artifacts:
            with self._staging(run) as staged:
                for name, file in artifacts.items():
                    (staged / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, staged / name)

    @contextmanager
    def _staging(self, run: Run) -> Iterator[Path]:
        """Yields an empty folder whose contents become artifacts of the run."""
        with tempfile.TemporaryDirectory(prefix="mlflow-", dir=self._home.scratch) as folder:
            yield Path(folder)
            # Not through the client, which remembers a run's location from before a home was copied.
            get_artifact_repository(run.info.artifact_uri, tracking_uri=self._uri).log_artifacts(folder)

    def _recorded(self, run: Run) -> RecordedRun:
        return RecordedRun(
            run.info.run_id, location.run_url(self._home, run.info.experiment_id, run.info.run_id)
        )


def _text(value: object) -> str:
    if isinstance(value, Mapping | list | tuple):
        return json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)
    return str(value)


def _is_superseded(run: Run, fingerprint: str, params: Mapping[str, str]) -> bool:
    return run.data.tags.get(_FINGERPRINT, "") != fingerprint or any(
        run.data.params.get(name, value) != value for name, value in params.items()
    )


def _changed(run: Run, metrics: Mapping[str, float | None]) -> dict[str, float]:
    """An undefined metric is left out. MLflow cannot delete one, so if it once had a value it becomes NaN."""
    changed = {}
    for name, value in metrics.items():
        before = run.data.metrics.get(name, math.nan)
        now = math.nan if value is None else float(value)
        if now != before and not (math.isnan(now) and math.isnan(before)):
            changed[name] = now
    return changed
