"""Fetching an open data set from PhysioNet, so that an interrupted run can go on."""

import filecmp
import gzip
import re
import tarfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath

import httpx2
from filelock import FileLock

from vitalnotes.errors import InputError, unknown_value
from vitalnotes.progress import progress, say
from vitalnotes.sources import UNFINISHED
from vitalnotes.sources.mirror import TRY_AGAIN, Mirror
from vitalnotes.storage.flushing import flush
from vitalnotes.storage.manifests import file_checksum
from vitalnotes.storage.scratch import NEW, scratch_in

PHYSIONET = "https://physionet.org/files"


@dataclass(frozen=True)
class OpenSet:
    """A set that needs no credentials. With no `files` or `folders`, its checksums list it."""

    title: str
    path: str
    licence: str
    credit: str
    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()  # each has an index page that links to a .psv a patient


_ODBL = "Open Data Commons Open Database License (ODbL) 1.0"
OPEN_SETS = {
    "mimic3-demo": OpenSet("MIMIC-III Demo 1.4", "mimiciii-demo/1.4", _ODBL, "Johnson et al. 2016"),
    "mimic4-demo": OpenSet("MIMIC-IV Demo 2.2", "mimic-iv-demo/2.2", _ODBL, "Johnson et al. 2023"),
    "eicu-demo": OpenSet(
        "eICU Collaborative Research Database Demo 2.0.1",
        "eicu-crd-demo/2.0.1",
        _ODBL,
        "Pollard et al. 2018; Johnson et al. 2021",
    ),
    "physionet2012": OpenSet(
        "PhysioNet/Computing in Cardiology Challenge 2012",
        "challenge-2012/1.0.0",
        "Open Data Commons Attribution License (ODC-By) 1.0",
        "Silva et al. 2012",
        files=tuple(name for s in "abc" for name in (f"set-{s}.tar.gz", f"Outcomes-{s}.txt")),
    ),
    "physionet2019": OpenSet(
        "PhysioNet/Computing in Cardiology Challenge 2019",
        "challenge-2019/1.0.0",
        "CC BY 4.0 by its web page; ODbL 1.0 by its LICENSE.txt",
        "Reyna et al. 2020",
        folders=("training/training_setA", "training/training_setB"),
    ),
}

_CHECKSUMS = "SHA256SUMS.txt"
_CONNECTIONS = 8
_KEEP_YOURS = "Move it away, or name another folder"


def download(name: str, folder: Path, *, mirror: str = PHYSIONET) -> Path:
    """Put one of `OPEN_SETS` into `folder`, in the publisher's layout, and return the folder."""
    if name not in OPEN_SETS:
        raise unknown_value("download", name, OPEN_SETS)
    chosen = OPEN_SETS[name]
    say(f"{chosen.title}\nLicence: {chosen.licence}\nCredit: {chosen.credit}; PhysioNet")
    # A range counts the bytes of the file as it is stored, so it must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"}
    with httpx2.Client(headers=headers, follow_redirects=True, timeout=60) as client:
        remote = Mirror(client, f"{mirror.rstrip('/')}/{chosen.path}")
        files = _list_files(remote, chosen)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".download.lock"):
                (folder / UNFINISHED).touch()
                fetched = _fetch_all(remote, files, folder)
                for archive in (file for file in files if file.endswith(".tar.gz")):
                    _unpack(folder / archive, folder)
                (folder / UNFINISHED).unlink()
        except OSError as error:
            cause = f"cannot be written ({error.strerror})"
            raise InputError(folder, cause, "Name a folder of yours with free space") from error
    say(f"{folder}: {fetched:,} files fetched, {len(files) - fetched:,} were there already.")
    unchecked = sum(checksum is None for checksum in files.values())
    if unchecked:
        say(f"Not verified: no {_CHECKSUMS} covers {unchecked:,} of the {len(files):,} files.")
    else:
        say(f"Every file matches {_CHECKSUMS}.")
    return folder


def _list_files(remote: Mirror, chosen: OpenSet) -> dict[str, str | None]:
    """The files to fetch, each with its SHA-256 if one is published."""
    lines = re.findall(r"^([0-9a-fA-F]{64}) +\*?(.+?)\r?$", remote.text(_CHECKSUMS), re.MULTILINE)
    checksums = {name.removeprefix("./"): checksum.lower() for checksum, name in lines}

    def checked(names: list[str], listing: str) -> list[str]:
        if not names:
            raise InputError(remote.url(listing), "this is missing or lists no files", TRY_AGAIN)
        # Windows paths know both separators and drives, so this holds on every system.
        if any(path.anchor or ".." in path.parts for path in map(PureWindowsPath, names)):
            cause = "this names a file outside the folder"
            raise InputError(remote.url(listing), cause, "Use another mirror")
        return names

    names = list(chosen.files)
    for folder in chosen.folders:
        linked = re.findall(r'href="([^"]+\.psv)"', remote.text(f"{folder}/"))
        names += [f"{folder}/{name}" for name in checked(linked, f"{folder}/")]
    return {name: checksums.get(name) for name in names or checked(list(checksums), _CHECKSUMS)}


def _fetch_all(remote: Mirror, files: dict[str, str | None], folder: Path) -> int:
    """How many files had to be fetched."""
    fetched = 0
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        try:
            with progress("Downloading", len(files), "files") as advance:
                for was_fetched in pool.map(partial(_fetch, remote, folder), files, files.values()):
                    fetched += was_fetched
                    advance(1)
        finally:
            remote.stopped.set()
            pool.shutdown(cancel_futures=True)
    return fetched


def _fetch(remote: Mirror, folder: Path, name: str, checksum: str | None) -> bool:
    """Whether the file had to be fetched. It takes its name only once it is whole and checked."""
    target = folder / name
    if target.exists():
        if not _matches(target, checksum):
            raise InputError(target, "this exists and differs from the published file", _KEEP_YOURS)
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    part = target.with_name(f".{target.name}.part")
    remote.finish(name, part)
    if not _matches(part, checksum):
        part.unlink()
        cause = f"what arrived does not match its checksum in {_CHECKSUMS}, and was discarded"
        raise InputError(remote.url(name), cause, "Run this again, or use another mirror")
    flush(part)  # Without a checksum, a file that a power cut emptied would pass for whole.
    part.replace(target)
    return True


def _matches(path: Path, checksum: str | None) -> bool:
    return checksum is None or file_checksum(path) == checksum


def _unpack(archive: Path, folder: Path) -> None:
    """Unpack aside first, so that a bad archive leaves nothing and no file is overwritten."""
    with scratch_in(folder) as aside:
        scratch = aside / NEW
        try:
            with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
                tar.extractall(scratch, filter="data")
                stream.read()  # gzip tests its own checksum only at the very end
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
            cause = f"this archive is damaged or unsafe ({error})"
            raise InputError(archive, cause, "Delete it and run this again") from error
        for file in sorted(path for path in scratch.rglob("*") if path.is_file()):
            target = folder / file.relative_to(scratch)
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
            elif not filecmp.cmp(file, target, shallow=False):
                cause = f"this exists and differs from the one in {archive.name}"
                raise InputError(target, cause, _KEEP_YOURS)
