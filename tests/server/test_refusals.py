import asyncio
import json
import re
import sys

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vitalnotes
from tests.hospitals import at, note, reading, stay
from vitalnotes import InputError
from vitalnotes.server import routes
from vitalnotes.server.access import TOKEN_VARIABLE, checked_token
from vitalnotes.server.request import EXAMPLE, LIMITS

SECRET = "Jane Roe"
TOKEN = "0123456789abcdef"
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def client(trained):
    with (
        vitalnotes.serving(trained("decompensation").folder, port=0) as address,
        httpx2.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        yield client


def one(**tables):
    return {"stays": [stay()], **tables}


BAD = [
    ([SECRET], 422, "body"),
    ({}, 422, "stays"),
    ({"stays": []}, 422, "stays"),
    ({"stays": [SECRET]}, 422, "stays, row 1"),
    ({"stays": [{"stay_id": SECRET}]}, 422, "stays"),
    ({"stays": [stay(SECRET), stay(SECRET)]}, 422, "stays, row 2, column stay_id"),
    ({"stays": [stay(admit_time=SECRET)]}, 422, "stays, row 1, column admit_time"),
    ({"stays": [stay(age=[SECRET])]}, 422, "stays, row 1, column age"),
    (one(measurments=[reading(1, SECRET)]), 422, "measurments"),
    (
        one(measurements=[reading(1, 80) | {"unit": SECRET}]),
        422,
        "measurements, row 1, column unit",
    ),
    (one(measurements=[reading(1, 80, stay_id=SECRET)]), 422, "measurements"),
    (one(notes=[note(1, "Well."), note(SECRET, SECRET)]), 422, "notes, row 2, column time"),
    (one(as_of=SECRET), 422, "as_of"),
    ({"stays": [stay(n) for n in range(LIMITS.stays + 1)]}, 413, "stays"),
    ({"stays": [stay(hours=LIMITS.hours_of_one_stay + 1)]}, 413, "stays"),
    ({"stays": [stay(n, None) for n in range(51)], "as_of": at(LIMITS.hours / 50)}, 413, "stays"),
    ({"stays": [stay(**{f"c{n}": 1 for n in range(LIMITS.columns)})]}, 413, "stays"),
    (one(notes=[{}] * (LIMITS.notes + 1)), 413, "notes"),
    (one(notes=[note(1, "x" * LIMITS.note_characters)]), 413, "notes"),
]


@pytest.mark.parametrize(("body", "status", "field"), BAD)
def test_a_refusal_names_the_field_and_no_value(client, body, status, field):
    response = client.post("/predict", json=body)
    assert (response.status_code, response.json()["field"]) == (status, field)
    assert SECRET not in response.text


@pytest.mark.parametrize(
    "content", [b"", b'{"stays": [{"Jane', b"\xff\xfe", b"[" * 9999, b'{"as_of": "\\ud800"}']
)
def test_what_is_not_json_is_refused(client, content):
    response = client.post("/predict", content=content, headers=JSON)
    assert (response.status_code, response.json()["field"]) == (422, "body")
    assert "Jane" not in response.text


def test_a_long_body_is_refused_whether_or_not_it_says_its_length(client):
    blank = b" " * (LIMITS.body_bytes + 1)
    for content in (blank, iter([blank])):
        assert client.post("/predict", content=content, headers=JSON).status_code == 413


ODD = [None, True, -1, 1e308, 10**30, float("nan"), float("inf"), "", "\0", "\x1f", '"', "1e999"]
ODD += ["1901-01-02", "2899-12-31 23:00", "9999-12-31T23:59-23:59", "0001-01-01", "1,234", at(3)]
NAMES = ["stay_id", "patient_id", "admit_time", "discharge_time", "death_time", "sepsis_time"]
NAMES += ["age", "sex", "site", "time", "entered_time", "variable", "value", "unit", "text", "Text"]
NAMES += ["category", "name", "dropped", 'a"b', "a\0b", "", "É", "é"]
ROWS = {"stays": stay(hours=None), "measurements": reading(9, 80), "notes": note(1, "Well.")}
ROWS["variables"] = {"name": "hr", "variable": "heart_rate"}
CELLS = st.sampled_from(ODD) | st.text(max_size=8)
EDITS = st.tuples(st.sampled_from(list(ROWS)), st.sampled_from(NAMES), CELLS)


@settings(max_examples=100)
@given(st.lists(EDITS, min_size=1, max_size=3), st.none() | CELLS)
def test_no_cell_makes_the_server_fail(client, edits, as_of):
    body = {name: [dict(row)] for name, row in ROWS.items()}
    for table, column, cell in edits:
        body[table][0][column] = cell
    response = client.post("/predict", content=json.dumps(body | {"as_of": as_of}), headers=JSON)
    assert response.status_code in (200, 413, 422)


def test_a_web_page_can_neither_post_a_form_nor_use_its_own_name(client):
    assert client.post("/predict", content=json.dumps(EXAMPLE)).status_code == 415
    for path in ("/model", "/docs"):
        for host, status in {"localhost:1": 200, "[::1]:1": 200, "localhost.test": 421}.items():
            assert client.get(path, headers={"Host": host}).status_code == status


def test_the_manual_needs_no_network_and_its_example_works(client):
    links = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", client.get("/docs").text)
    assert len(links) == 4
    assert all(link.startswith("/") and client.get(link).is_success for link in links)
    body = client.get("/openapi.json").json()["paths"]["/predict"]["post"]["requestBody"]
    answered = client.post("/predict", json=body["content"]["application/json"]["example"])
    assert [row["hour"] for row in answered.json()["predictions"]] == list(range(5, 49))
    described = client.get("/model").json()
    assert (described["task"], described["limits"]) == ("decompensation", LIMITS.model_dump())


def test_a_token_guards_the_model_but_not_the_health_check(trained, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    with (
        vitalnotes.serving(trained("decompensation").folder, port=0) as address,
        httpx2.Client(base_url=address, trust_env=False) as client,
    ):
        assert client.get("/health").json() == {"status": "ok"}
        for shown, status in {"": 401, "Bearer é": 401, f"Bearer {TOKEN}": 200}.items():
            headers = {"Authorization": shown.encode()}
            assert client.get("/model", headers=headers).status_code == status
            assert client.post("/predict", json=EXAMPLE, headers=headers).status_code == status


def test_any_host_but_loopback_needs_a_long_token(monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    assert [checked_token(host, None) for host in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    assert checked_token("0.0.0.0", TOKEN) == TOKEN
    for host, token in [("0.0.0.0", None), ("", None), ("ward.test", ""), ("::", "short")]:
        with pytest.raises(InputError, match="token"):
            checked_token(host, token)


def test_the_log_holds_no_patient_data_even_after_a_failure(trained, capfd, monkeypatch):
    run, body = trained("decompensation").folder, one(measurements=[reading(1, 80, SECRET)])
    capfd.readouterr()
    with vitalnotes.serving(run, port=0) as address:
        url = f"{address}/predict?who={SECRET}"
        assert httpx2.post(url, json=body, trust_env=False).json()["cautions"]
        monkeypatch.setattr(routes, "answer", lambda *_: int(SECRET))
        assert httpx2.post(url, json=body, trust_env=False).status_code == 500
    log = "".join(capfd.readouterr())
    assert "POST /predict 200" in log
    assert "ValueError" in log
    assert "jane" not in log.lower()
    assert "Caution" not in log


def test_it_starts_inside_a_running_event_loop(trained):
    async def cell():
        with vitalnotes.serving(trained("decompensation").folder, port=0) as address:
            return httpx2.get(f"{address}/health", trust_env=False).status_code

    assert asyncio.run(cell()) == 200


def test_a_paper_model_a_taken_port_and_a_missing_extra_are_refused(trained, client, monkeypatch):
    with pytest.raises(InputError, match="--protocol paper"):
        vitalnotes.serve(trained("sepsis", protocol="paper").folder, port=0)
    with pytest.raises(InputError, match="cannot listen"):
        vitalnotes.serve(trained("decompensation").folder, port=client.base_url.port)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(InputError, match=re.escape('pip install "vitalnotes[serve]"')):
        vitalnotes.serve("run")
