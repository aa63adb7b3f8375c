import asyncio
import json
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from heelwork import Assistant, Runtime, load_flows
from scenario import write_flow

NOW = datetime(2026, 5, 28, 9, tzinfo=UTC).timestamp()  # A Thursday.


class Talk:
    """One user, and a new assistant for each of their messages."""

    def __init__(self, runner, flows, **model):
        self.runner, self.model = runner, model
        self.runtime = Runtime(flows, clock=lambda: NOW)

    def start(self, flow=None, **updates):
        call = {"action": "start", "stateUpdates": updates}
        reply = self.runner.run(self.runtime.call(flow or next(iter(self.runtime.flows)), call, subject="ann"))
        assert "rejected" not in reply
        self.id = reply["sessionId"]
        return self

    def say(self, text, **more):
        self.answer = self.runner.run(Assistant(self.runtime, **self.model).say(text, **{"subject": "ann"} | more))
        self.id = self.answer.get("sessionId", getattr(self, "id", None))
        return self.answer["text"]

    def changes(self, text):
        before = self.state
        self.say(text)
        return {name: value for name, value in self.state.items() if before.get(name) != value}

    @property
    def state(self):
        return self.runner.run(self.runtime.session(self.id, subject="ann"))["state"]

    @property
    def outcome(self):
        return self.runner.run(self.runtime.session(self.id, subject="ann"))["reply"].get("outcome")


@pytest.fixture(scope="session")
def loaded(tmp_path_factory):
    """Loads each flow's text once."""
    flows = {}

    def load(text):
        if text not in flows:
            write_flow(folder := tmp_path_factory.mktemp("flow") / "flow", text)
            (flows[text],) = load_flows(folder)
        return flows[text]

    return load


@pytest.fixture
def talk(loaded):
    with asyncio.Runner() as runner:
        yield lambda *flows, **model: Talk(runner, [loaded(f) if isinstance(f, str) else f for f in flows], **model)


@pytest.fixture
def endpoint():
    """A model on loopback. It answers with `content`, or else sends `body` as it is, or else never answers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            server.keys.append(self.headers["Authorization"])
            if server.content is not None:
                server.body = json.dumps({"choices": [{"message": {"content": json.dumps(server.content)}}]}).encode()
            if server.body is None:
                done.wait()
                return
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.body)))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    server, done = ThreadingHTTPServer(("127.0.0.1", 0), Handler), Event()
    server.requests, server.keys, server.content, server.body, server.status = [], [], None, None, 200
    server.settings = {"model": "stand-in", "base_url": f"http://127.0.0.1:{server.server_port}/v1"}
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    done.set()
    server.shutdown()
    server.server_close()
