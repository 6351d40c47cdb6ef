"""A scripted stand-in for four model APIs. It calls one tool, if told to, and then says that it is done.

For a longer exchange a test gives it a `script`.
Like the real APIs, it refuses a wrong key and a tool result that answers no call, and it calls no tool that the
request did not offer.
"""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

API_KEY = "scripted-key"
FINAL_TEXT = "All done."
# What each request uses. Every API but Anthropic's counts the cached tokens into its input.
INPUT, CACHED, OUTPUT = 10, 4, 5


def new_call_id():
    return f"call_{uuid.uuid4().hex[:12]}"


def each_call(call):
    return call if isinstance(call, list) else [call] if call else []


class Anthropic:
    def offered(self, request):
        return [tool["name"] for tool in request.get("tools", [])]

    def results(self, request):
        blocks = [b for m in request["messages"] if isinstance(m["content"], list) for b in m["content"]]
        return [(block["tool_use_id"], block.get("content")) for block in blocks if block["type"] == "tool_result"]

    def events(self, request, call, text):
        """Of the four, only this one takes a list of calls, which are then made side by side."""
        blocks = [
            (
                {"type": "tool_use", "id": new_call_id(), "name": name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
            )
            for name, arguments in each_call(call)
        ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
        content = []
        for index, (block, delta) in enumerate(blocks):
            content += [
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        usage = {"input_tokens": INPUT, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
        return [
            {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
            *content,
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    def offered(self, request):
        """An MCP server's tools come in a namespace, and are named NAMESPACE/TOOL here."""
        tools = request.get("tools", [])
        nested = [f"{tool['name']}/{inner['name']}" for tool in tools for inner in tool.get("tools", [])]
        return [tool.get("name") for tool in tools] + nested

    def results(self, request):
        return [(i["call_id"], i["output"]) for i in request["input"] if i.get("type") == "function_call_output"]

    def events(self, request, call, text):
        if call:
            namespace, _, name = call[0].rpartition("/")
            item = {"type": "function_call", "call_id": new_call_id(), "name": name, "arguments": json.dumps(call[1])}
            item |= {"namespace": namespace} if namespace else {}
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        usage = {
            "input_tokens": INPUT + CACHED,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens": OUTPUT,
            "total_tokens": INPUT + CACHED + OUTPUT,
        }
        return [
            {"type": "response.created", "response": {"id": "resp_1"}},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}},
        ]


class ChatCompletions:
    def offered(self, request):
        return [tool[tool["type"]]["name"] for tool in request.get("tools", [])]

    def results(self, request):
        return [(m["tool_call_id"], m["content"]) for m in request["messages"] if m["role"] == "tool"]

    def events(self, request, call, text):
        delta = {"role": "assistant", "content": text}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            calls = [{"index": 0, "id": new_call_id(), "type": "function", "function": function}]
            delta = {"role": "assistant", "tool_calls": calls}
        chunk = {"id": "chat_1", "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
        end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
        usage = {
            "prompt_tokens": INPUT + CACHED,
            "prompt_tokens_details": {"cached_tokens": CACHED},
            "completion_tokens": OUTPUT,
            "total_tokens": INPUT + CACHED + OUTPUT,
        }
        return [
            chunk | {"choices": [{"index": 0, "delta": delta}]},
            chunk | {"choices": [end], "usage": usage},
            "[DONE]",
        ]


class GenerateContent:
    def offered(self, request):
        return [f["name"] for tool in request.get("tools", []) for f in tool.get("functionDeclarations", [])]

    def results(self, request):
        # This API matches a result to its call by name, and has no id to get wrong.
        parts = [part for content in request["contents"] for part in content["parts"]]
        return [(None, part["functionResponse"]["response"]) for part in parts if "functionResponse" in part]

    def events(self, request, call, text):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
        usage = {
            "promptTokenCount": INPUT + CACHED,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT,
            "totalTokenCount": INPUT + CACHED + OUTPUT,
        }
        return [
            {
                "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
                "usageMetadata": usage,
            }
        ]


APIS = {
    "/v1/messages": Anthropic(),
    "/v1/responses": Responses(),
    "/v1/chat/completions": ChatCompletions(),
    ":streamGenerateContent": GenerateContent(),
}


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.call = None  # (tool, arguments)
        self.cue = ""  # the call waits for a request that holds this text
        self.failure = None  # (status, error, headers)
        self.text = FINAL_TEXT
        self.headers = {}  # of every answer; see rate_limits.py
        # Takes a request that offers tools, as JSON, and its tool results. Gives a text, a call or a failure.
        self.script = None
        self.tool_results = []
        self.requests = []  # each as the JSON that was sent
        self.asked = threading.Event()
        self.may_answer = threading.Event()
        self.may_answer.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.may_answer.set()
        self.shutdown()
        self.server_close()

    def play(self, *steps):
        """Answer each request that offers tools with the next step: a text, a call, or a function of the request."""
        left = [*steps]

        def script(sent, _results):
            step = left.pop(0) if left else self.text
            return step(sent) if callable(step) else step

        self.script = script

    def handle_error(self, request, client_address):
        """Tests kill agents in mid-request; any other fault shows as the agent's failure."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = next((api for path, api in APIS.items() if self.path.partition("?")[0].endswith(path)), None)
        keys = [self.headers.get(name, "") for name in ("x-api-key", "x-goog-api-key", "Authorization")]
        if api is None:
            return self.refuse(404, {"type": "not_found_error", "message": self.path})
        if API_KEY not in [key.removeprefix("Bearer ") for key in keys]:
            return self.refuse(401, {"type": "authentication_error", "message": "wrong key"})
        results = api.results(request)
        sent = json.dumps(request, ensure_ascii=False)
        # Some CLIs add calls of their own, so an id is looked for in the request and not among those given out.
        if any(call_id and sent.count(json.dumps(call_id)) < 2 for call_id, _ in results):
            return self.refuse(400, {"type": "invalid_request_error", "message": "a tool result answers no call"})
        server.tool_results += [json.dumps(result) for _, result in results]
        server.requests.append(sent)
        server.asked.set()
        server.may_answer.wait()
        if server.failure:
            return self.refuse(*server.failure)
        call, text = server.call if not results and server.cue in sent else None, server.text
        if server.script and api.offered(request):
            match server.script(sent, [json.dumps(result) for _, result in results]):
                case str(text):
                    call = None
                case (int(), *_) as failure:
                    return self.refuse(*failure)
                case scripted:
                    call = scripted
        call = call if all(name in api.offered(request) for name, _ in each_call(call)) else None
        stream = "".join(map(as_server_sent_event, api.events(request, call, text)))
        return self.send(200, "text/event-stream", stream, server.headers)

    def refuse(self, status, error, headers=None):
        self.send(status, "application/json", json.dumps({"type": "error", "error": error}), headers)

    def send(self, status, content_type, text, headers=None):
        body = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": content_type, "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def as_server_sent_event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
