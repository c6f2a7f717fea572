"""A server that, like those on `mcp` 1.6 and 1.9, dies of any first message but `initialize`."""

import json
import os
import sys

about = {"name": "old", "version": "1"}
results = {
    "initialize": {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": about},
    "tools/list": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("shelf", "burn")]},
    "tools/call": {"content": [{"type": "text", "text": f"{os.environ.get('AISLE')} {os.environ.get('SHELF')}"}]},
}
for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]}), flush=True)
