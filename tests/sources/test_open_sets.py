import hashlib
import io
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote

import pytest

from vitalnotes.errors import InputError
from vitalnotes.sources.open_sets import OPEN_SETS, download

FOLDER = Path("data")
TABLE = bytes(range(250)) * 4


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror, name = self.server, unquote(self.path).split("/", 3)[3]
        mirror.requests.append((name, self.headers["Range"]))
        if mirror.busy:
            mirror.busy -= 1
            return self.send_error(503)
        if name not in mirror.files:
            return self.send_error(404)
        body = mirror.files[name]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if mirror.ranges else 0
        if start and start >= len(body):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        return self.wfile.write(body[start : mirror.cuts.get(name)])

    def log_message(self, *_):
        pass


class Mirror(ThreadingHTTPServer):
    request_queue_size = 32

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.cuts, self.requests, self.ranges, self.busy = {}, {}, [], True, 0

    def publish(self, files):
        lines = (f"{hashlib.sha256(body).hexdigest()} {name}\n" for name, body in files.items())
        self.files |= files | {"SHA256SUMS.txt": "".join(lines).encode()}

    def download(self, name="mimic4-demo"):
        self.requests.clear()
        return download(name, FOLDER, mirror=f"http://127.0.0.1:{self.server_port}/")


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("vitalnotes.sources.mirror._PAUSES_BEFORE_RETRIES", (0, 0))
    with Mirror() as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def visible_files():
    files = (path for path in FOLDER.rglob("[!.]*") if path.is_file())
    return {path.relative_to(FOLDER).as_posix(): path.read_bytes() for path in files}


def archive(name, body=b"rows"):
    packed, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(body)
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        tar.addfile(member, io.BytesIO(body))
    return packed.getvalue()


def challenge_2012():
    archives = {f"set-{s}.tar.gz": archive(f"set-{s}/1.txt") for s in "abc"}
    return archives | {f"Outcomes-{s}.txt": b"outcomes" for s in "abc"}


def test_a_set_is_fetched_once_verified_and_credited(mirror, capsys):
    files = {"hosp/patients.csv.gz": TABLE, "read me.txt": b""}
    mirror.publish(files)
    assert mirror.download() == FOLDER
    assert visible_files() == files
    said = capsys.readouterr().err
    assert OPEN_SETS["mimic4-demo"].licence in said
    assert OPEN_SETS["mimic4-demo"].credit in said
    assert "Every file matches" in said

    mirror.download()
    assert mirror.requests == [("SHA256SUMS.txt", None)]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_transfer_is_resumed_whether_or_not_the_server_knows_ranges(mirror, ranges):
    mirror.publish({"a.csv": TABLE})
    mirror.cuts, mirror.ranges = {"a.csv": 400}, ranges
    with pytest.raises(InputError, match=r"a\.csv: the transfer failed"):
        mirror.download()
    assert visible_files() == {}

    mirror.cuts = {}
    mirror.download()
    assert mirror.requests[1:] == [("a.csv", "bytes=400-")]
    assert visible_files() == {"a.csv": TABLE}


def test_a_part_longer_than_the_file_is_started_again(mirror):
    mirror.publish({"a.csv": TABLE})
    FOLDER.mkdir()
    (FOLDER / ".a.csv.part").write_bytes(TABLE * 2)
    mirror.download()
    assert visible_files() == {"a.csv": TABLE}


def test_a_busy_server_is_asked_again_but_not_for_ever(mirror):
    mirror.publish({"a.csv": TABLE})
    mirror.busy = 5
    with pytest.raises(InputError, match="answered 503"):
        mirror.download()
    mirror.download()
    assert visible_files() == {"a.csv": TABLE}


def test_a_file_with_a_bad_checksum_is_discarded(mirror):
    mirror.publish({"a.csv": TABLE})
    mirror.files["a.csv"] = b"something else"
    with pytest.raises(InputError, match="does not match its checksum"):
        mirror.download()
    assert not list(FOLDER.glob("*a.csv*"))


@pytest.mark.parametrize("name", ["Outcomes-a.txt", "set-a/1.txt"])
def test_a_users_different_file_is_never_overwritten(mirror, name):
    mirror.publish(challenge_2012())
    (FOLDER / name).parent.mkdir(parents=True)
    (FOLDER / name).write_bytes(b"mine")
    with pytest.raises(InputError, match="exists and differs"):
        mirror.download("physionet2012")
    assert (FOLDER / name).read_bytes() == b"mine"


def test_archives_are_unpacked_and_missing_checksums_are_owned_up_to(mirror, capsys):
    mirror.files = challenge_2012()
    mirror.download("physionet2012")
    (FOLDER / "set-b/1.txt").unlink()
    mirror.download("physionet2012")
    assert visible_files() == mirror.files | {f"set-{s}/1.txt": b"rows" for s in "abc"}
    assert "Not verified: no SHA256SUMS.txt covers 6 of the 6 files" in capsys.readouterr().err


@pytest.mark.parametrize(
    "bad",
    [archive("../../outside.txt"), archive("set-a/1.txt")[:-8] + bytes(8), b"<html>"],
    ids=["leaves the folder", "fails gzip's checksum", "is no archive"],
)
def test_a_bad_archive_leaves_nothing_unpacked(mirror, bad):
    mirror.files = challenge_2012() | {"set-a.tar.gz": bad}
    with pytest.raises(InputError, match="damaged or unsafe"):
        mirror.download("physionet2012")
    assert visible_files() == mirror.files
    assert not Path("outside.txt").exists()


def test_patient_files_are_found_on_index_pages(mirror, capsys):
    mirror.publish({"LICENSE.txt": b"terms"})
    patients = {}
    for folder in OPEN_SETS["physionet2019"].folders:
        names = [f"p{number:06}.psv" for number in range(20)]
        patients |= {f"{folder}/{name}": f"{folder}|{name}".encode() for name in names}
        links = "".join(f'<a href="{name}">{name}</a>\n' for name in ["../", *names])
        mirror.files[f"{folder}/"] = links.encode()
    mirror.files |= patients
    mirror.download("physionet2019")
    assert visible_files() == patients
    assert "covers 40 of the 40 files" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["../a.psv", "{here}/a.psv", r"..\a.psv"])
@pytest.mark.parametrize("open_set", ["mimic3-demo", "physionet2019"])
def test_a_listed_name_may_not_leave_the_folder(mirror, tmp_path, open_set, name):
    name = name.format(here=tmp_path)
    mirror.publish({name: TABLE})
    mirror.files["training/training_setA/"] = f'<a href="{name}">'.encode()
    with pytest.raises(InputError, match="outside the folder"):
        mirror.download(open_set)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("eicu-demo", "missing or lists no files"),
        ("physionet2019", "missing or lists no files"),
        ("physionet2012", "answered 404"),
        ("mimic5", "Choose one of: mimic3-demo"),
    ],
)
def test_what_the_mirror_lacks_is_named(mirror, name, cause):
    with pytest.raises(InputError, match=cause):
        mirror.download(name)


def test_a_folder_that_cannot_be_written_is_named(mirror):
    mirror.publish({"a.csv": TABLE})
    FOLDER.write_text("a file")
    with pytest.raises(InputError, match="data: cannot be written"):
        mirror.download()
