"""The steps of the register job, in the order that they run."""

from collections.abc import Callable

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.extracts.contract import CONTRACT, transaction_columns
from aml_pipeline.features.families import Family, active_families, active_features
from aml_pipeline.features.inputs import BANKS, lacking
from aml_pipeline.home import Home
from aml_pipeline.models.registry import BLEND_SOURCE_FILES, FAMILIES
from aml_pipeline.planning.inventory import REGISTER_EXTRACTS, Inventory
from aml_pipeline.planning.step import Check, Input, Step
from aml_pipeline.register import calendar, columns
from aml_pipeline.register.pins import pin_for
from aml_pipeline.register.reporting_steps import outcome_inputs, reporting_steps

_HERE = "aml_pipeline.register"
_MODEL_INPUTS = (
    "register/inputs.py",
    "sql/register/input_digests.sql",
    "sql/register/model_inputs.sql",
    "sql/register/unchanged_rows.sql",
)


def register_steps(home: Home) -> list[Step]:
    register = home.register
    if not register.has_labels:
        return [_transactions(register), *_graph_steps(register)]
    families = active_families(register)
    return [
        _transactions(register),
        _labels(register),
        *(_feature_family(register, family) for family in families),
        _training_set(register, families),
        *_graph_steps(register),
        *_model_steps(home),
        *_scoring_steps(home, families),
        *reporting_steps(home),
    ]


def _settings(*names: str) -> Callable[[Inventory, str], object]:
    """Reads the seed, and these keys of `[register]`."""
    return lambda inventory, month: (
        inventory.home.settings.compute.seed,
        inventory.home.register.model_dump(include=set(names)),
    )


def _transactions(register: RegisterSettings) -> Step:
    names = transaction_columns(register.columns)
    return Step(
        "transactions",
        "The month's reports, in the contract's columns.",
        "register",
        f"{_HERE}.tables:transactions",
        sources=("sql/register/transactions.sql",),
        reads=(Input(REGISTER_EXTRACTS),),
        columns={name: CONTRACT.get(name, "A further input.") for name in names},
        settings=lambda inventory, month: names,
        idle=calendar.without_rows,
        # Labels reach later steps as events, so a relabelled row does not restate its own month.
        volatile_columns=("label", "label_history"),
    )


def _labels(register: RegisterSettings) -> Step:
    return Step(
        "labels",
        "Label events, by the month in which they became known.",
        "register",
        f"{_HERE}.tables:labels",
        sources=("sql/register/labels.sql",),
        reads=(
            Input("transactions", first=None),
            Input(REGISTER_EXTRACTS, first=None),
            *outcome_inputs(register),
        ),
        columns=columns.LABELS,
        settings=lambda inventory, month: (
            register.label_delay_days,
            register.outcomes and register.outcomes.unreviewed,
        ),
        idle=calendar.without_rows,
    )


def _feature_family(register: RegisterSettings, family: Family) -> Step:
    reads = [Input("transactions", days_back=family.lookback_days)]
    if family.label_lookback_days is not None:
        reads.append(Input("labels", days_back=family.label_lookback_days))
    described = {feature.name: feature.description for feature in family.features(register)}
    return Step(
        family.name,
        family.description,
        "features",
        f"{_HERE}.feature_tables:feature_family",
        sources=(*family.sources, "features/*.py"),
        reads=tuple(reads),
        columns={"row_key": CONTRACT["row_key"]} | described,
        settings=lambda inventory, month: (
            inventory.home.settings.compute.seed,
            family.settings(register),
            list(described),
        ),
        idle=calendar.without_rows,
        bundle="features",
    )


def _training_set(register: RegisterSettings, families: list[Family]) -> Step:
    tables = ("transactions", "labels", *(family.name for family in families))
    return Step(
        "training_set",
        "What the month's model learns from: every due positive and a sample of the negatives, as known "
        "on the first of the month. The newest days are set aside for validation.",
        "training",
        f"{_HERE}.training:training_set",
        sources=(
            "register/training.py",
            "evaluation/leaks.py",
            "sql/register/due_labels.sql",
            "sql/register/labels_by_day.sql",
            "sql/register/training_set.sql",
        ),
        reads=tuple(Input(table, first=None, last=-1) for table in tables),
        columns=columns.TRAINING_SET
        | {feature.name: feature.description for feature in active_features(register)},
        settings=_settings("label_delay_days", "recipe", "training"),
        idle=calendar.not_trained,
        fitted=True,
        plans_rest=True,
        checks=(Check("leak_audit", "No raw column all but gives the label.", blocking=True),),
    )


def _graph_steps(register: RegisterSettings) -> list[Step]:
    if lacking(register, BANKS):
        return []
    before_validation = (Input("transactions", first=None, last=-1), Input("training_set"))
    return [
        Step(
            "interbank_graph",
            "Who paid whom, bank to bank, in the twelve months before validation begins.",
            "graph",
            f"{_HERE}.embedding:interbank_graph",
            sources=("register/embedding.py", "sql/register/interbank_graph.sql"),
            reads=before_validation if register.has_labels else (Input("transactions", first=-12),),
            columns=columns.INTERBANK_GRAPH,
            idle=calendar.without_graph,
            fitted=register.has_labels,
        ),
        Step(
            "bank_embeddings",
            "A Node2Vec vector for each bank. It ships inside the model.",
            "graph",
            f"{_HERE}.embedding:bank_embeddings",
            sources=("graph/*.py", "assets/stellargraph_script.py"),
            reads=(Input("interbank_graph"),),
            columns=columns.BANK_EMBEDDINGS,
            kinds=("numba" if register.graph.engine == "native" else "stellargraph", "parquet"),
            settings=_settings("graph"),
            idle=calendar.without_graph,
            fitted=register.has_labels,
        ),
    ]


def _model_steps(home: Home) -> list[Step]:
    models = home.settings.models
    data = (Input("training_set"), *([] if lacking(home.register, BANKS) else [Input("bank_embeddings")]))
    pooled = 1 - home.register.training.pooled_months

    def settings(inventory: Inventory, month: str) -> object:
        return home.settings.compute.seed, home.register.recipe, models.model_dump()

    members = [
        Step(
            name,
            f"{FAMILIES[name].description} The table holds its validation predictions.",
            "models",
            f"{_HERE}.fitting:member",
            sources=(*FAMILIES[name].source_files, "register/model.py"),
            reads=data,
            columns=columns.PREDICTIONS,
            kinds=(FAMILIES[name].library, "mlflow"),
            settings=settings,
            idle=calendar.without_model,
            fitted=True,
        )
        for name in models.members
    ]
    ensemble = Step(
        "ensemble",
        "The members calibrated and blended, registered as one MLflow model. The table holds its "
        "validation predictions.",
        "models",
        f"{_HERE}.fitting:ensemble",
        sources=(*BLEND_SOURCE_FILES, "register/fitting.py", "sql/register/pooled_validation.sql"),
        reads=(*data, *(Input(name, first=pooled) for name in models.members)),
        columns=columns.PREDICTIONS | _member_scores(home),
        kinds=("optuna", "mlflow"),
        settings=settings,
        idle=calendar.without_model,
        fitted=True,
        in_month_order=True,
    )
    return [*members, ensemble]


def _member_scores(home: Home) -> dict[str, str]:
    members = home.settings.models.members
    return {
        f"score_{name}": f"The calibrated probability by {FAMILIES[name].title} alone." for name in members
    }


def _scoring_steps(home: Home, families: list[Family]) -> list[Step]:
    register = home.register
    features = tuple(Input(family.name) for family in families)
    challenger = Input("ensemble", optional=True)
    return [
        Step(
            "model_in_force",
            "Whose scores are issued this month: the challenger, unless it is clearly worse than the "
            "incumbent or a person has pinned a version. MLflow's `champion` alias mirrors it.",
            "models",
            f"{_HERE}.promotion:model_in_force",
            sources=("register/promotion.py", "sql/register/unseen_validation.sql"),
            reads=(
                challenger,
                Input("training_set", optional=True),
                Input("model_in_force", first=-1, last=-1, optional=True),
            ),
            columns=columns.MODEL_IN_FORCE,
            kinds=("mlflow",),
            settings=lambda inventory, month: (register.promotion, pin_for(home, month)),
            idle=calendar.not_scored,
            checks=(Check("challenger_holds_up", "The new model is not clearly worse than the incumbent."),),
        ),
        Step(
            "scores",
            "Each row's probability of being positive, by its month's own model and by the one in force.",
            "scoring",
            f"{_HERE}.scoring:scores",
            sources=(
                "register/scoring.py",
                "register/model.py",
                "models/*.py",
                *_MODEL_INPUTS,
                "sql/register/scores.sql",
            ),
            reads=(Input("transactions"), *features, challenger, Input("model_in_force")),
            columns=columns.SCORES | _member_scores(home),
            idle=calendar.not_scored,
        ),
        Step(
            "review_queue",
            "The top of each day, with key facts and reasons in plain words.",
            "scoring",
            f"{_HERE}.queue:review_queue",
            sources=(
                "register/queue.py",
                "register/reasons.py",
                "evaluation/attribution.py",
                "features/*.py",
                *_MODEL_INPUTS,
                "sql/register/daily_ranks.sql",
                "sql/register/unexplained_rows.sql",
                "sql/register/review_queue.sql",
            ),
            reads=(Input("scores"), Input("transactions"), *features),
            columns=columns.REVIEW_QUEUE,
            settings=lambda inventory, month: (_settings("queue")(inventory, month), register.sample_share),
            idle=calendar.not_scored,
        ),
        Step(
            "worklists",
            "The month's issues. Each puts new scores on the append-only record, and gives analysts the "
            "queued rows that they have not had yet, in `outputs/queues/`.",
            "scoring",
            f"{_HERE}.worklists:worklists",
            sources=(
                "register/worklists.py",
                "register/issued.py",
                "sql/register/*issue*.sql",
                "sql/register/worklist*.sql",
            ),
            reads=(
                Input("review_queue"),
                Input("scores"),
                *features,
                Input(REGISTER_EXTRACTS),
                Input("transactions", first=None),
                Input("labels", first=None),
                # So that a backfill, too, issues a month only after the one before.
                Input("worklists", first=-1, last=-1, optional=True),
            ),
            columns=columns.WORKLISTS,
            kinds=("duckdb", "excel"),
            idle=calendar.not_scored,
            in_month_order=True,
        ),
    ]
