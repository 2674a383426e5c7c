import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

PROJECT = Path(__file__).parents[1]


def build(kind, source, out):
    line = [sys.executable, "-m", "hatchling", "build", "--target", kind, "--directory", out]
    subprocess.run(line, cwd=source, check=True, capture_output=True)
    return next(out.iterdir())


def test_the_source_archive_leaves_out_what_a_user_put_in_the_clone(tmp_path):
    Path("clone/data").mkdir(parents=True)
    Path("clone/data/stays.csv").touch()
    for name in ("pyproject.toml", "README.md", "src/vitalnotes/version.py"):
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / name, Path("clone", name))
    with tarfile.open(build("sdist", "clone", tmp_path / "sdist")) as archive:
        names = {Path(name).name for name in archive.getnames()}
    assert names == {"PKG-INFO", "pyproject.toml", "README.md", "version.py"}


def test_a_wheel_built_from_the_source_archive_holds_every_table_and_template(tmp_path):
    with tarfile.open(build("sdist", PROJECT, tmp_path / "sdist")) as archive:
        archive.extractall("unpacked", filter="data")
    wheel = build("wheel", next(Path("unpacked").iterdir()), tmp_path / "wheel")
    with zipfile.ZipFile(wheel) as packed:
        shipped = {name for name in packed.namelist() if name.startswith("vitalnotes/")}
    source = PROJECT / "src"
    files = (path for path in (source / "vitalnotes").rglob("*") if path.is_file())
    assert shipped == {p.relative_to(source).as_posix() for p in files if p.suffix != ".pyc"}
    assert "vitalnotes/py.typed" in shipped
