"""Prints each figure beside its baseline and its target. A missed target is no error."""

import argparse
import os
import platform

from benchmarks import growth, instant, large, neighbours, twin_calls
from benchmarks.service import running
from tillproof.cli.local import stop_on_signals

# In this order: the last two leave much data and much work behind.
_PARTS = {
    "large": large.measure,
    "instant": instant.measure,
    "twin": twin_calls.measure,
    "neighbours": neighbours.measure,
    "growth": growth.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(_PARTS)}; all by default")
    chosen = parser.parse_args().parts or _PARTS
    if unknown := [name for name in chosen if name not in _PARTS]:
        parser.error(f"there is no part called {unknown[0]}")
    load = os.getloadavg()[0]
    with stop_on_signals(), running() as service:
        print(
            f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
            f"Postgres {service.postgres_version()}, load {load:.1f} at the start"
        )
        for name, measure in _PARTS.items():
            if name in chosen:
                measure(service)


if __name__ == "__main__":
    main()
