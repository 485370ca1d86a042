import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def build(kind, source, out):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", out], cwd=source, check=True)
    return next(out.iterdir())


def test_a_wheel_built_from_the_sdist_carries_all_the_data(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    wheel = build("wheel", next((tmp_path / "source").iterdir()), tmp_path / "wheel")
    data = [path for folder in ("topologies", "faults", "scenarios") for path in (ROOT / folder).rglob("*")]
    wanted = {f"gridquake/{path.relative_to(ROOT)}" for path in data if path.is_file()}
    wanted |= {"gridquake/py.typed", "gridquake/runtimes/sidecar/Dockerfile"}
    assert wanted - set(zipfile.ZipFile(wheel).namelist()) == set()
