"""The room serves a built site to browsers, and no other file."""

import http.client

import pytest

from tests.room.classroom import serving


@pytest.fixture
def site(tmp_path, monkeypatch):
    for name in ("site/_static/lab/course.zip", "site/python.wasm", ".env"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "site"


def get(server, path, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", server.room.port)  # it keeps the dots
    connection.request(method, path)
    with connection.getresponse() as response:
        return response.status, response.headers


def test_it_serves_the_site_and_nothing_beside_it(site, tmp_path):
    with serving(tmp_path / "room", site=site) as server:
        assert get(server, "/course/python.wasm")[1]["Content-Type"] == "application/wasm"
        assert get(server, "/START/")[1]["Location"].endswith("-browser.html")
        assert server.view()["start"] == f"{server.address}/start"
        for path in ("/.env", "/course/../.env", "/course/%2e%2e/.env", "/course/..%5c.env"):
            assert get(server, path)[0] == 404
        assert get(server, "/.env", "HEAD")[0] != 200


def test_with_no_exercises_built_it_offers_none(site, tmp_path):
    (site / "_static/lab/course.zip").unlink()
    with serving(tmp_path / "room", site=site) as server:
        assert (get(server, "/start")[0], server.view()["start"]) == (404, None)
