from tests.support.shell import cells  # noqa: F401
