"""The API's rules for a Messages array, as the local server has them, apart from the package."""

from itertools import pairwise

from tests.support.api_strict import check_messages


def assert_valid(messages, paused=False):
    check_messages(messages, prefill=paused)
    assert all(before["role"] != after["role"] for before, after in pairwise(messages))
