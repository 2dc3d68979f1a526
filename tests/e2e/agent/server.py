"""An MCP server on stdio with as many tools as its argument says. Each does what its arguments ask."""

import json
import os
import sys

TOOLS = [
    {"name": f"tool{number}", "description": f"Tool {number}", "inputSchema": {"type": "object"}}
    for number in range(int(sys.argv[1]))
]

for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params", {})
    arguments = params.get("arguments", {})
    if "exit" in arguments:
        with open(arguments["exit"], "a") as record:
            record.write("called\n")
        sys.exit("out of order")
    if "id" not in request or "hang" in arguments:
        continue
    if request["method"] == "initialize":
        about = {"name": "stand-in", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    elif request["method"] == "tools/list":
        start = int(params.get("cursor", 0))
        result = {"tools": TOOLS[start : start + 50]}
        if start + 50 < len(TOOLS):
            result["nextCursor"] = str(start + 50)
    else:
        text = arguments.get("echo") or os.environ.get(arguments.get("variable", ""), "unset")
        result = {"content": [{"type": "text", "text": text}]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
