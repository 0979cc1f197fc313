import pytest
import stripe


@pytest.fixture(scope="module")
def shared_org(new_org):
    """For a module that starts all its runs together."""
    return new_org()


@pytest.fixture(scope="module", autouse=True)
def _no_sdk_telemetry():
    # With it on, the SDK keeps an id in the developer's home folder.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stripe, "enable_telemetry", False)
        yield
