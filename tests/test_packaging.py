import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = "topologies", "faults", "scenarios"


def build(kind, source, out):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", out], cwd=source, check=True)
    return next(out.iterdir())


def lacking_in(wheel):
    data = [path for folder in DATA for path in (ROOT / folder).rglob("*") if "__pycache__" not in path.parts]
    wanted = {f"gridquake/{path.relative_to(ROOT)}" for path in data if path.is_file()}
    wanted |= {"gridquake/py.typed", "gridquake/runtimes/sidecar/Dockerfile"}
    return wanted - set(zipfile.ZipFile(wheel).namelist())


@pytest.fixture
def unzipped(tmp_path):
    """The repository as Python's zipfile unpacks it, which makes a text file of each symbolic link."""
    top = tmp_path / "unzipped"
    for folder in ("harness", *DATA):
        shutil.copytree(ROOT / folder, top / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, top)
    for link in [path for path in top.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        link.unlink()
        link.write_text(str(target))
    return top


def schedulers_listed_from(folder):
    script = f"import sys; sys.path.insert(0, {str(folder)!r}); from gridquake.cli.main import main; main(sys.argv[1:])"
    return subprocess.run([sys.executable, "-c", script, "list", "schedulers"], capture_output=True, text=True).stdout


def test_a_wheel_built_from_the_sdist_carries_all_the_data(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    assert lacking_in(build("wheel", next((tmp_path / "source").iterdir()), tmp_path / "wheel")) == set()


def test_a_zip_of_the_repository_has_its_schedulers_in_place_and_once_installed(unzipped, tmp_path):
    assert "htcondor" in schedulers_listed_from(unzipped / "harness")
    wheel = build("wheel", unzipped, tmp_path / "wheel")
    assert lacking_in(wheel) == set()
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    assert "htcondor" in schedulers_listed_from(tmp_path / "installed")
