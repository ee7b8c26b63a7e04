"""The assets at the root of the register job: what the inboxes have delivered."""

from collections.abc import Iterator, Mapping

import dagster as dg

from aml_pipeline.assets.factory import Results, plain_refusals
from aml_pipeline.assets.instance import AUTOMATION_TAG
from aml_pipeline.assets.metadata import table_schema
from aml_pipeline.extracts.contract import CONTRACT, PROVENANCE
from aml_pipeline.extracts.ledger import CODE_VERSION, Ledger, MonthSlice, wait_for_arrivals
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import OUTCOME_EXTRACTS, REGISTER_EXTRACTS
from aml_pipeline.store.partitions import digest

REJECTED_ROWS = "rejected_rows"
_TABLES = {
    REGISTER_EXTRACTS: (
        "Every file of the inbox, parsed once and kept by content, with duplicates and corrections resolved.",
        CONTRACT | PROVENANCE,
    ),
    OUTCOME_EXTRACTS: (
        "The verdicts of closed reviews, from the outcomes folder.",
        {"id": CONTRACT["id"], "label": "True for a suspicious verdict.", "decided_at": "When it was given."},
    ),
    REJECTED_ROWS: (
        "The rows that could not be read.",
        PROVENANCE | {"reason": "What is wrong with the row.", "content": "The row as it was delivered."},
    ),
}
_CHECKS = {
    "rows_add_up": "In each file, rows read = accepted + duplicates + rejected.",
    "every_file_is_read": "No file in an inbox is refused or passed over.",
}


def extract_tables(home: Home) -> list[str]:
    return [table for table in _TABLES if table != OUTCOME_EXTRACTS or home.register.outcomes]


def extracts_asset(home: Home) -> dg.AssetsDefinition:
    @dg.multi_asset(
        specs=[
            dg.AssetSpec(
                table,
                description=_TABLES[table][0],
                group_name="extracts",
                kinds={"duckdb", "parquet"},
                code_version=str(CODE_VERSION),
                metadata={"dagster/column_schema": table_schema(_TABLES[table][1])},
                skippable=True,
            )
            for table in extract_tables(home)
        ],
        check_specs=[
            dg.AssetCheckSpec(name, asset=REGISTER_EXTRACTS, description=text)
            for name, text in _CHECKS.items()
        ],
        can_subset=True,
        required_resource_keys={"store"},
    )
    def extracts(context: dg.AssetExecutionContext) -> Results:
        from aml_pipeline.extracts.ingest import take_in

        with plain_refusals():
            # A file that is still arriving would be taken for a short one.
            if AUTOMATION_TAG in context.run.tags:
                take_in(home, home.register.automation.settle_seconds)
            else:
                wait_for_arrivals(home)
                take_in(home)
        ledger = Ledger.load(home)
        rejected = sum(entry.rejected for entry in ledger.files if entry.in_force)
        found = {
            REGISTER_EXTRACTS: _months(ledger.months),
            OUTCOME_EXTRACTS: _months(ledger.outcome_months),
            REJECTED_ROWS: (rejected, digest(rejected, ledger.generation)),
        }
        for key in sorted(context.selected_asset_keys):
            rows, version = found[key.to_user_string()]
            metadata = {"dagster/row_count": rows, "intake": ledger.generation}
            yield dg.MaterializeResult(asset_key=key, metadata=metadata, data_version=dg.DataVersion(version))
        selected = {key.name for key in context.selected_asset_check_keys}
        yield from (result for result in _check_results(ledger) if result.check_name in selected)

    return extracts


def _months(slices: Mapping[str, MonthSlice]) -> tuple[int, str]:
    return sum(found.rows for found in slices.values()), digest(
        {m: found.digest for m, found in slices.items()}
    )


def _check_results(ledger: Ledger) -> Iterator[dg.AssetCheckResult]:
    accepted = [entry for entry in ledger.files if entry.status == "accepted"]
    counts = ("read", "accepted", "duplicates", "rejected", "corrections", "outdated")
    unbalanced = [
        entry for entry in accepted if entry.read != entry.accepted + entry.duplicates + entry.rejected
    ]
    yield dg.AssetCheckResult(
        asset_key=REGISTER_EXTRACTS,
        check_name="rows_add_up",
        passed=not unbalanced,
        description=f"{len(accepted) - len(unbalanced)} of {len(accepted)} files add up.",
        metadata={count: sum(getattr(entry, count) for entry in accepted) for count in counts},
    )
    unread = [entry for entry in ledger.files if entry.message]
    yield dg.AssetCheckResult(
        asset_key=REGISTER_EXTRACTS,
        check_name="every_file_is_read",
        passed=not unread,
        description=f"{len(unread)} files are not read. `aml status` has the full messages.",
        metadata={"files": dg.MetadataValue.json({entry.name: entry.safe for entry in unread})},
    )
