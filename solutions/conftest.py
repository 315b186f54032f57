from collections.abc import Generator

import pytest

from scripts.notebooks import practice_only


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup() -> Generator[None, None, None]:
    """nbval starts a notebook's kernel during setup, where no fixture can reach it."""
    with practice_only():
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A notebook's cells share a kernel, so parallel workers must take a notebook whole."""
    for item in items:
        if item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
