import pytest

# In containers, `make test` runs these, which between them use each kind of host and build.
ALWAYS = ("healthy", "suspend-local-job", "fail-over", "rolling-upgrade")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.suffix == ".yaml" and item.name.endswith("[docker]") and item.path.stem not in ALWAYS:
            item.add_marker("long")
