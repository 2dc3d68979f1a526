"""Times the hub's start with 131 tools, and what it adds to a call. Its argument is the tabwarden binary."""

import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SERVER = [sys.executable, str(Path(__file__).resolve().with_name("server.py")), "131"]
ARGUMENTS = {"echo": "hello"}


def milliseconds(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def report(label, times):
    print(f"{label}: median {statistics.median(times):.2f} ms, least {min(times):.2f} ms")


def tabwarden(command):
    return subprocess.check_output([sys.argv[1], command])


def ask(path, body=None):
    host.request("POST" if body else "GET", path, body and json.dumps(body).encode())
    return json.load(host.getresponse())


def await_tools():
    while ask("/health")["servers"][0].get("tools") != 131:
        time.sleep(0.005)


def call_hub():
    assert ask("/v1/tool", {"tool": "many:tool7", "params": ARGUMENTS})["success"]


def call_directly():
    request = {"id": 1, "method": "tools/call", "params": {"arguments": ARGUMENTS}}
    print(json.dumps(request), file=server.stdin, flush=True)
    assert json.loads(server.stdout.readline())["result"]


with socket.create_server(("127.0.0.1", 0)) as spare:
    port = spare.getsockname()[1]
with tempfile.TemporaryDirectory() as home:
    os.environ.update(TABWARDEN_HOME=home, TABWARDEN_HTTP_PORT=str(port))
    settings = f"[mcp_servers.many]\ncommand = {json.dumps(SERVER[0])}\nargs = {json.dumps(SERVER[1:])}\ntrusted = true"
    Path(home, "config.toml").write_text(settings)
    first, whole = [], []
    try:
        for _ in range(7):
            tabwarden("stop")
            host = http.client.HTTPConnection("127.0.0.1", port)
            first.append(milliseconds(lambda: (tabwarden("start"), ask("/health"))))
            whole.append(first[-1] + milliseconds(await_tools))
        report("first answer", first)
        report("all tools listed", whole)
        report("call through the hub", [milliseconds(call_hub) for _ in range(300)])
    finally:
        tabwarden("stop")
with subprocess.Popen(SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
    report("call without it", [milliseconds(call_directly) for _ in range(300)])
