"""The weather and place tools, against a stand-in for both services on loopback."""

import json
import logging
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from agentlab.catalog import _geocoder, _service
from agentlab.catalog.places import get_coordinates
from agentlab.catalog.weather import get_weather
from agentlab.loop import act
from agentlab.registry import Toolbox

BOX = Toolbox([get_coordinates, get_weather])
SETTINGS = {"/api": "AGENTLAB_GEOCODER_URL", "/v1/forecast": "AGENTLAB_WEATHER_URL"}
PLACES = {
    "features": [
        {
            "geometry": {"type": "Point", "coordinates": [-9.2159312, 38.6915871]},
            "properties": {"name": "Belém Tower", "city": "Lisbon", "state": "Lisbon"},
        },
        {
            "geometry": {"type": "Point", "coordinates": [-9.1, 38.7]},
            "properties": {"street": "Rua Augusta", "housenumber": "24", "country": "Portugal"},
        },
    ]
}
FORECAST = {
    "current": {
        "time": "2026-05-04T14:15",
        "weather_code": 2,
        "temperature_2m": 19.5,
        "relative_humidity_2m": 60,
        "wind_speed_10m": 11.2,
    },
    "daily": {
        "time": ["2026-05-04", "2026-05-05"],
        "weather_code": [61, None],
        "temperature_2m_min": [12.0, None],
        "temperature_2m_max": [21.0, None],
        "precipitation_sum": [0.4, None],
    },
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.seen.append((url.path, dict(parse_qsl(url.query)), self.headers))
        status, body = self.server.replies[url.path]
        self.send_response(status)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def services(own_settings, monkeypatch):
    """Every test gets this, so that none can reach the real services."""
    _geocoder._search.cache_clear()
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.replies = {"/api": (200, PLACES), "/v1/forecast": (200, FORECAST)}
        for setting in SETTINGS.values():
            monkeypatch.setenv(setting, server.url)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def run(name, **arguments):
    return json.loads(BOX.execute(name, arguments))


def test_a_landmark_and_an_address_have_names_and_coordinates(services):
    result = run("get_coordinates", place=" Belém  & #1?limit=9\n")
    assert result["matches"] == [
        {"name": "Belém Tower, Lisbon", "latitude": 38.69159, "longitude": -9.21593},
        {"name": "Rua Augusta 24, Portugal", "latitude": 38.7, "longitude": -9.1},
    ]
    assert "OpenStreetMap contributors" in result["source"]
    [(_, query, headers)] = services.seen
    assert query == {"q": "Belém & #1?limit=9", "limit": "3", "lang": "en"}
    assert headers["User-Agent"].startswith("agentlab")


def test_the_weather_is_for_the_best_match(services):
    result = run("get_weather", place="Belem Tower", days="3", unit="Fahrenheit")
    assert (result["place"], result["unit"]) == ("Belém Tower, Lisbon", "fahrenheit")
    assert list(result["now"].values()) == ["2026-05-04T14:15", "partly cloudy", 19.5, 60, 11.2]
    assert [list(day.values()) for day in result["forecast"]] == [
        ["2026-05-04", "light rain", 12.0, 21.0, 0.4],
        ["2026-05-05", "unknown", None, None, None],
    ]
    query = services.seen[1][1]
    assert (query["latitude"], query["longitude"]) == ("38.69159", "-9.21593")
    assert (query["forecast_days"], query["temperature_unit"]) == ("3", "fahrenheit")
    assert query["timezone"] == "auto"
    for part, values in FORECAST.items():
        assert {"time", *query[part].split(",")} == values.keys()


def test_the_user_sees_the_credits_whatever_the_model_says(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("agentlab"), "propagate", True)
    with caplog.at_level(logging.INFO, "agentlab"):
        answer = act("What is the weather at Belem Tower?", BOX, provider="practice").answer
    assert all(fact in answer for fact in ("Belém Tower", "partly cloudy", "19.5"))
    assert "Open-Meteo.com" in caplog.text
    assert "OpenStreetMap contributors" in caplog.text


def test_a_place_is_looked_up_once_but_a_failure_is_not_remembered(services):
    services.replies["/api"] = (503, "")
    assert "error" in run("get_coordinates", place="Lisbon")
    services.replies["/api"] = (200, PLACES)
    answer = act("What are the coordinates of Lisbon?", BOX, provider="practice").answer
    assert "38.69159" in answer
    run("get_weather", place="Lisbon")
    assert [path for path, _, _ in services.seen] == ["/api", "/api", "/v1/forecast"]


def test_no_match_gives_advice_and_no_weather(services):
    services.replies["/api"] = (200, {"features": []})
    assert "Xyzzy" in run("get_weather", place="Xyzzy")["error"]
    assert len(services.seen) == 1


@pytest.mark.parametrize(
    "arguments", [{"place": " "}, {"place": "x" * 201}, {"place": "Lisbon", "days": 17}]
)
def test_bad_arguments_send_nothing(services, arguments):
    assert "error" in run("get_weather", **arguments)
    assert services.seen == []


@pytest.mark.parametrize("path", SETTINGS)
@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (429, "", "too many"),
        (400, {"error": True, "reason": "No."}, "HTTP 400"),
        (200, "<html>Sign in</html>", "sign-in"),
        (200, {"features": [{}], "daily": []}, "sign-in"),
    ],
)
def test_a_failing_service_is_named(services, path, status, body, words):
    services.replies[path] = (status, body)
    error = run("get_weather", place="Lisbon")["error"]
    assert words in error
    assert SETTINGS[path] in error


def test_no_network_and_no_answer(monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        silent.listen()
        monkeypatch.setenv("AGENTLAB_GEOCODER_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with monkeypatch.context() as patch:
            patch.setattr(_service, "_TIMEOUT", 0.01)
            assert "answer" in run("get_coordinates", place="Lisbon")["error"]
    assert "reached" in run("get_coordinates", place="Lisbon")["error"]


def test_addresses_come_from_the_env_file_as_people_paste_them(services, monkeypatch, tmp_path):
    lines = [f'{name} = "{services.url}{path}/"' for path, name in SETTINGS.items()]
    (tmp_path / ".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    for setting in SETTINGS.values():
        monkeypatch.delenv(setting)
        assert _service.settings.get(setting).startswith(services.url)  # before anything is sent
    assert run("get_weather", place="Lisbon")["now"]["temperature"] == 19.5


@pytest.mark.parametrize("address", ["not an address", "http://", "{url}?key=secret"])
def test_a_bad_address_names_its_setting_and_not_its_value(services, monkeypatch, address):
    monkeypatch.setenv("AGENTLAB_GEOCODER_URL", address.format(url=services.url))
    error = run("get_coordinates", place="Lisbon")["error"]
    assert "usable" in error
    assert "AGENTLAB_GEOCODER_URL" in error
    assert "secret" not in error
