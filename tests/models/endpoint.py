"""A loopback server that speaks OpenAI's and Anthropic's wire formats, and says what a script tells it to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SESSION = "<the last sessionId>"


class Raw(NamedTuple):
    status: int
    content_type: str
    body: str


class Endpoint(ThreadingHTTPServer):
    """Each entry of `script` is one answer: text, a list of (tool, arguments), or a Raw response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.script, self.requests, self.keys = f"http://127.0.0.1:{self.server_port}", [], [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def tool_results(self):
        """The replies that the model had been sent by its last call."""
        results = []
        for message in self.requests[-1]["messages"]:
            if message["role"] == "tool":
                results.append(message["content"])
            elif isinstance(message["content"], list):
                results += [block["content"] for block in message["content"] if block["type"] == "tool_result"]
        return list(map(json.loads, results))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append(json.loads(body))
        self.server.keys.append(self.headers["Authorization"])
        answer = self.server.script.pop(0)
        if not isinstance(answer, Raw):
            shape = {"/v1/chat/completions": _openai, "/v1/messages": _anthropic}[self.path]
            text, calls = (answer, []) if isinstance(answer, str) else (None, answer)
            calls = [(f"call_{len(self.server.requests)}_{number}", *call) for number, call in enumerate(calls)]
            ids = re.findall(r'sessionId\\": ?\\"([\w-]+)', body)
            answer = Raw(200, "application/json", json.dumps(shape(text, calls)).replace(SESSION, "".join(ids[-1:])))
        self.send_response(answer.status)
        self.send_header("Content-Type", answer.content_type)
        self.send_header("Content-Length", str(len(answer.body.encode())))
        self.end_headers()
        self.wfile.write(answer.body.encode())

    def log_message(self, *_):
        pass


def _openai(text, calls):
    message = {"role": "assistant", "content": text}
    for id, name, arguments in calls:
        function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
        message.setdefault("tool_calls", []).append({"id": id, "type": "function", "function": function})
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107},
    }


def _anthropic(text, calls):
    uses = [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": uses or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 7},
    }
