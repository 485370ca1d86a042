import pytest


@pytest.fixture
def check(cli, tmp_path):
    """Checks one log, given as lines or as indented text."""

    def run(lines, *options):
        lines = [line.strip() for line in lines.strip().splitlines()] if isinstance(lines, str) else lines
        (tmp_path / "log").write_text("\n".join(lines) + "\n")
        return cli("check", "log", "--json", *options)

    return run
