"""The launcher's expected failures."""


class LaunchError(Exception):
    """The local stack cannot run. The message says what happened and what to do next."""


class DataDirBusy(LaunchError):
    """Another process owns the data folder."""
