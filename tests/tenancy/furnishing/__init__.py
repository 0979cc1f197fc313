"""A module for each feature. Its `furnish(org, owner, ids)` adds rows and returns their ids."""

from importlib import import_module
from pkgutil import iter_modules


def furnish_features(org, owner, ids):
    for module in iter_modules(__path__):
        ids |= import_module(f"{__name__}.{module.name}").furnish(org, owner, ids)
