"""The Celery worker and the scheduler."""

import tillproof.schema  # noqa: F401 (foreign keys name tables that no task imports)
