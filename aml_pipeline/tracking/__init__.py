"""Runs and registered models in MLflow. No other package imports it."""

import os

# MLflow otherwise narrates its bookkeeping among the pipeline's own progress lines.
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
os.environ["MLFLOW_DISABLE_AGENT_HINT"] = "true"
os.environ["MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"] = "false"
os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
# It would copy the lock file of whatever project the working directory holds into our models.
os.environ["MLFLOW_UV_AUTO_DETECT"] = "false"
