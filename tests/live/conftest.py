import pytest

from tests.support.api_server import ApiServer


@pytest.fixture
def api():
    """A test that sends a malformed request on purpose clears `api.invalid`."""
    with ApiServer() as server:
        yield server
    assert server.invalid == []


@pytest.fixture(scope="session")
def http():
    """Shared, because each new one loads the system's certificates."""
    import anthropic

    with anthropic.DefaultHttpxClient() as shared:
        yield shared


@pytest.fixture
def client(api, http):
    return api.client(http_client=http)
