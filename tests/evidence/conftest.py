import pytest

pytest.register_assert_rewrite("hospital")

from hospital import succeed  # noqa: E402 (its asserts are only rewritten after the line above)


@pytest.fixture
def keys():
    """A recorder's, and that of someone who redacts and retires."""
    succeed("keygen", "clinic")
    succeed("keygen", "office")
