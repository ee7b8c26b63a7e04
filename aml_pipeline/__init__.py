"""Ranks transaction reports and alerts for anti-money-laundering review."""

import os

# Dagster and MLflow read these when they are imported, and child processes inherit them.
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
# Spinning OpenMP threads make two runs on one machine many times slower than one after the other.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# A spin of some microseconds does no such harm, and spares LightGBM a third of its time.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
