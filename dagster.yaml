# For `dagster dev` in this folder. A home has its own, in dagster/.
telemetry:
  enabled: false
nux:
  enabled: false
