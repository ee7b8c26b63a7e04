from hypothesis import settings

import aml_pipeline  # noqa: F401  (switches telemetry off before any test imports a library)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")
