"""`python -m tillproof.samples --port N` serves the sample agents on loopback."""

import argparse

import uvicorn

from tillproof.samples.server import create_app


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tillproof.samples", description="Serve the sample agents on 127.0.0.1."
    )
    parser.add_argument("--port", type=int, default=8100, help="default: %(default)s")
    uvicorn.run(
        create_app(),
        host="127.0.0.1",
        port=parser.parse_args().port,
        log_level="warning",
        # Outlast a caller's idle connections, or a turn may be sent on one that is closing.
        timeout_keep_alive=120,
    )


if __name__ == "__main__":
    main()
