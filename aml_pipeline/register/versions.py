"""Every model that was ever registered. Nothing here is overwritten, so old scores stay explainable."""

from datetime import datetime

from pydantic import BaseModel

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.store.files import write_text

REGISTERED_MODEL = "register-ensemble"


class Version(BaseModel, frozen=True):
    number: int
    """As in MLflow's registry."""
    month: str
    fingerprint: str
    folder: str
    """Relative to the store, so that the home can move."""
    fitted_on_rows_before: datetime
    members: tuple[str, ...]
    inputs: tuple[str, ...]


def all_versions(home: Home) -> dict[int, Version]:
    found = (
        Version.model_validate_json(path.read_bytes()) for path in (home.store / "versions").glob("*.json")
    )
    return {version.number: version for version in sorted(found, key=lambda version: version.number)}


def find_version(home: Home, number: int) -> Version:
    versions = all_versions(home)
    if number not in versions:
        known = ", ".join(f"{version.number} ({version.month})" for version in versions.values())
        raise Refusal(f"There is no model version {number}. The versions are: {known or 'none yet'}.")
    return versions[number]


def add_version(home: Home, version: Version) -> None:
    if all_versions(home).get(version.number, version).fingerprint != version.fingerprint:
        raise Refusal(
            f"MLflow gave out version {version.number}, which this home has used for another model. "
            "Restore mlflow/ from the same backup as store/."
        )
    write_text(home.store / "versions" / f"{version.number}.json", version.model_dump_json(indent=1))
