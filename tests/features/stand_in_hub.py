"""A small Hugging Face hub on loopback, with one file in each model."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        # For each model, the content at each commit, oldest first.
        self.models = {}
        self.requests = []
        # For each HTTP method, the answers to give before the true ones: a status and the hub's code for the error.
        self.faults = {"HEAD": [], "GET": []}

    def upload(self, model, content, commit=None):
        history = self.models.setdefault(model, {})
        commit = commit or f"{len(history) + 1:040x}"
        history[commit] = content
        return commit


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if faults := self.server.faults[self.command]:
            return self.refuse(*faults.pop(0))
        owner, name, action, revision, *_ = self.path.removeprefix("/api/models")[1:].split("/")
        if not (history := self.server.models.get(f"{owner}/{name}")):
            return self.refuse(401, "RepoNotFound")
        if action == "commits":
            commit = {"authors": [], "date": "2026-01-01T00:00:00.000Z", "title": "", "message": ""}
            return self.answer(200, {}, json.dumps([commit | {"id": each} for each in reversed(history)]).encode())
        commit = list(history)[-1] if revision == "main" else revision
        if commit not in history:
            return self.refuse(404, "RevisionNotFound")
        if (content := history[commit]) is None:
            return self.refuse(404, "EntryNotFound")
        return self.answer(200, {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(content).hexdigest()}"'}, content)

    do_HEAD = do_GET

    def refuse(self, status, code=None):
        """With no status, it hangs up."""
        if status:
            self.answer(status, {"X-Error-Code": code} if code else {}, b"")

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
