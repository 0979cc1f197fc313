import gc
import signal

import pytest

from tillproof.cli.loading import loading
from tillproof.cli.local import stop_on_signals


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_waits_for_the_imports_and_is_not_lost(number):
    finished = []

    def load():
        with stop_on_signals(), loading():
            signal.raise_signal(number)
            finished.append(True)

    with pytest.raises(KeyboardInterrupt):
        load()
    gc.unfreeze()

    assert finished
