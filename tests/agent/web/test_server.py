import http.client
import signal

import httpx
import psutil
import pytest

from ableloop.agent import Campaign
from ableloop.logic import Query
from tests.helpers import answers, cli, wait_for


@pytest.fixture
def lab(tmp_path, small):
    with Campaign.create(tmp_path, small.genes) as campaign:
        campaign.ask()
        yield campaign


@pytest.fixture
def client(serve, lab):
    address, token = serve(lab.path).split("/?token=")
    with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
        client.token, client.bearer = token, {"Authorization": f"Bearer {token}"}
        yield client


def test_a_robot_is_the_oracle_and_may_repeat_any_request(client, lab, small):
    client.headers.update(client.bearer)
    while not (asked := client.post("/api/ask").json())["finished"]:
        assert client.post("/api/ask").json() == asked
        told = {"results": answers(small, [Query(**query) for query in asked["queries"]])}
        for action in "recorded", "skipped":
            assert {
                row["action"] for row in client.post("/api/tell", json=told).json()["rows"]
            } == {action}
    report = client.get("/api/status").json()
    assert report == lab.status().model_dump(mode="json")
    assert report["stop_reason"] == "all certified"
    assert client.get("/api/status?at=round:0").json()["observations"] == 0
    for results in {"Q9999": {"A": True}}, {"Q0001": {"A": "yes"}}, {"Q0001": {"Z": 1}}, []:
        refusal = client.post("/api/tell", json={"results": results})
        assert (refusal.status_code, bool(refusal.json()["problems"])) == (422, True)
    assert set(client.get("/api/openapi.json").json()["paths"]) >= {"/api/ask", "/api/tell"}
    for name in "model.bnet", "model.sbml", "log.json", "report.html", "sheet.xlsx":
        assert client.get(f"/download/{name}").status_code == 200
    for path in "/download/model.exe", "/genes/99", "/genes/-1", "/audit?at=soon", "/nowhere":
        assert client.get(path).status_code in (404, 422)


def test_the_guard(client, lab):
    form = {"ids": "P1", "reason": "forged"}
    for path in (
        "/",
        "/api/status",
        "/api/openapi.json",
        "/download/log.json",
        "/?token=wrong",
        "/?token=é",
    ):
        assert client.get(path).status_code == 401
    assert client.post("/retract", data=form).status_code == 401
    for host in "evil.example", "127.0.0.1.evil.example", "evil@127.0.0.1", "[":
        assert client.get("/", headers={"Host": host, **client.bearer}).status_code == 400
    first = client.get(f"/?token={client.token}")
    assert (first.status_code, first.headers["location"]) == (303, "/")
    assert "HttpOnly" in first.headers["set-cookie"]
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]
    own = str(client.base_url)
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://evil.example", **client.bearer},
        {"Origin": own, "Sec-Fetch-Site": "cross-site"},
    ):
        assert client.post("/retract", data=form, headers=headers).status_code == 403
    assert client.post("/api/tell", content=iter([b"{}"]), headers=client.bearer).status_code == 411
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=20)
    connection.request("POST", "/preview", headers={"Content-Length": str(2**30), **client.bearer})
    assert connection.getresponse().status == 413
    connection.close()
    stray = {"key": "../../campaign.toml", "name": "x"}
    assert "expired" in client.post("/record", data=stray, headers={"Origin": own}).text
    assert not lab.journal.current().retracted
    preview = client.post("/retract", data=form, headers={"Origin": own}).headers["location"]
    assert not lab.journal.current().retracted
    key = {"key": preview.rpartition("/")[2]}
    assert client.post("/record", data=key, headers={"Origin": own}).headers["location"] == preview
    assert lab.journal.current().retracted


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_its_agent_works_and_ends_with_it(serve, lab, how):
    port = serve(lab.path).split(":")[2].split("/")[0]
    wait_for((lab.path / "outbox/round-001.csv").exists)
    assert "Another agent" in cli("run", lab.path, ok=False).stderr
    assert "Cannot listen" in cli("serve", lab.path, "--port", port, ok=False).stderr
    children = psutil.Process(serve.process.pid).children()
    serve.process.send_signal(how)
    assert "Traceback" not in serve.process.communicate(timeout=30)[1]
    wait_for(lambda: all(not c.is_running() or c.status() == "zombie" for c in children))
