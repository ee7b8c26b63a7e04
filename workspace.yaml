# `dagster dev -w workspace.yaml` serves the home that AML_HOME names, else ./aml-home.
# `aml ui` does the same with the home's own run history, and with MLflow beside it.
load_from:
  - python_module: aml_pipeline.definitions
