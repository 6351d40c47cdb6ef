"""Plays a recorded ACP agent: `python acp_replayer.py RECORDING ANSWERS`. It notes in ANSWERS how it was answered."""

import json
import sys
from pathlib import Path


def main(recording, answers):
    ids = {}
    for step in map(json.loads, Path(recording).read_bytes().splitlines()):
        message = step["msg"]
        if step["dir"] == "from_cli":
            is_response = "method" not in message
            print(json.dumps(message | {"id": ids[message["id"]]} if is_response else message), flush=True)
            continue
        received = json.loads(sys.stdin.readline())
        assert received.get("method") == message.get("method"), received
        if "method" in message:
            ids[message["id"]] = received["id"]
        else:
            Path(answers).write_text(json.dumps([received["result"], message["result"]]))
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
