from tillproof.connectors.direct import DirectTransport
from tillproof.connectors.target import Target


class RelayTransport(DirectTransport):
    def __init__(self, target: Target) -> None:
        super().__init__()
