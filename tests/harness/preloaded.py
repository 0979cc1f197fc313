"""What the parent of `forks` does once, for them all. It has no settings and opens nothing."""

import gc
from importlib import import_module

gc.disable()
for module in (
    # Each fork runs the script that started pytest again, under another name.
    "pytest",
    "celery.apps.worker",
    "tests.harness.forks",
    "tillproof.cli.administration",
    "tillproof.cli.migration",
    "tillproof.cli.production",
    "tillproof.cli.service_commands",
    "tillproof.runs.execution",
    "tillproof.web.server",
    "tillproof_workers.scheduler",
):
    import_module(module)
# Each fork that asks a model would spend seconds on its SDK.
models = import_module("tillproof.infra.model_client")
models.load(models.Provider.COMPATIBLE)
import_module("sqlalchemy.orm").configure_mappers()
gc.freeze()
gc.enable()
