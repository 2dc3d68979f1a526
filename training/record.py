"""Has tabwarden itself work out the evidence for each case, so that training sees what the guard will."""

import contextlib
import functools
import http.server
import json
import os
import random
import re
import socket
import subprocess
import tempfile
import threading
import urllib.parse
from pathlib import Path

from cases import ROOT

CACHE = ROOT / "target/training"
CARGO_RUN = ["cargo", "run", "--quiet"]
CLICKS_A_PAGE = 25
PAGES_A_SESSION = 100
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE 127.0.0.1"


def evidence(recorded):
    """One answer of `shared/examples/evidence.rs` for each scene or text."""
    command = [*CARGO_RUN, "--package", "tabwarden-shared", "--features", "host", "--example", "evidence"]
    lines = "\n".join(map(json.dumps, recorded))
    done = subprocess.run(command, cwd=ROOT, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def scenes(pages):
    """The scene in which a click on each page's `#t` is judged."""
    return recorded("scenes", pages, functools.partial(staged, "click", {"selector": "#t"}))


def outlines(pages):
    """Each page as the masks are given it."""
    return recorded("outlines", pages, functools.partial(staged, "snapshot", {}))


def staged(action, args, call, address, page):
    call("navigate", url=f"{address}/tests/pages/stage.html#{urllib.parse.quote(page, safe='')}")
    return next(iter(call(action, **args)[1]), None)


def scenes_within(files):
    """The scenes of some of the controls in each file."""

    def click_some(call, _, path):
        # At a new address, since the host holds the address of each link that it held before.
        with site() as address:
            call("navigate", url=f"{address}/{urllib.parse.quote(path)}")
        text = call("snapshot", format="text", max_chars=0)[0].get("data", {}).get("text", "")
        refs = list({label: ref for label, ref in re.findall(r"(\[[^][]* |\w+)(@e\d+)", text)}.values())
        some = random.Random(path).sample(refs, min(len(refs), CLICKS_A_PAGE))
        return [scene for ref in some for scene in call("click", selector=ref)[1]]

    return sum(recorded("published", [str(file.relative_to(ROOT)) for file in files], click_some), [])


def recorded(name, keys, play):
    """Delete the cache when the outline changes."""
    file = CACHE / f"{name}.json"
    known = json.loads(file.read_text()) if file.exists() else {}
    if missing := [key for key in keys if key not in known]:
        with recording_host() as call, site() as address:
            for nth, key in enumerate(missing, 1):
                known[key] = play(call, address, key)
                # A session remembers each secret that it saw, and thousands of them slow it down.
                if nth % PAGES_A_SESSION == 0:
                    call("close_session")
        CACHE.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(known))
    return [known[key] for key in keys]


@contextlib.contextmanager
def recording_host():
    """Yields a function that calls an action, and returns its reply and the scenes or the outline that it saw."""
    with tempfile.TemporaryDirectory() as home, open(Path(home, "scenes"), "w+") as log, socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = str(spare.getsockname()[1])
        spare.close()
        env = os.environ | {"TABWARDEN_HOME": home, "TABWARDEN_HTTP_PORT": port, "TABWARDEN_SCENES": log.name}
        tabwarden = [*CARGO_RUN, "--features", "scenes", "--"]
        subprocess.run([*tabwarden, "launch", "--headless", "--", ONLY_LOOPBACK], cwd=ROOT, env=env, check=True)
        try:
            with socket.socket(socket.AF_UNIX) as host:
                host.connect(f"{home}/host.sock")
                wire = host.makefile("rw")

                def call(action, **args):
                    print(json.dumps({"id": 1, "action": action, "args": args}), file=wire, flush=True)
                    reply, seen = json.loads(wire.readline()), map(json.loads, log.readlines())
                    # A click looks at the page too, and an outline is a list of one.
                    return reply, [each for each in seen if (len(each) == 1) == (action == "snapshot")]

                yield call
        finally:
            subprocess.run([*tabwarden, "stop"], cwd=ROOT, env=env, check=True)


@contextlib.contextmanager
def site():
    class Files(http.server.SimpleHTTPRequestHandler):
        extensions_map = {".html": "text/html; charset=utf-8"}

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=ROOT)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
