"""Times the benchmark's Python peers from inside Python, so that only their own work counts.

Each line of standard input is JSON: a list of documents to hold, or {"peer": name, "calls": count},
which is answered with the nanoseconds that so many calls took on each document.
"""

import gc
import json
import sys
from collections.abc import Callable
from time import perf_counter_ns

import turbohtml
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree
from selectolax.lexbor import LexborHTMLParser

PEERS: dict[str, Callable[[str], object]] = {
    "turbohtml": lambda text: turbohtml.parse(text, positions=False).html,
    "to_markdown": lambda text: turbohtml.parse(text, positions=False).to_markdown(),
    "to_text": lambda text: turbohtml.parse(text, positions=False).to_text(),
    "selectolax": lambda text: LexborHTMLParser(text).html,
    "resiliparse": lambda text: extract_plain_text(HTMLTree.parse(text)),
}


def nanoseconds(peer: Callable[[str], object], text: str, calls: range) -> int:
    start = perf_counter_ns()
    for _ in calls:
        peer(text)
    return perf_counter_ns() - start


def main() -> None:
    gc.disable()
    documents: list[str] = []
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if isinstance(request, list):
            documents = request
            print("null", flush=True)
            continue
        peer, calls = PEERS[request["peer"]], range(request["calls"])
        print(json.dumps([nanoseconds(peer, text, calls) for text in documents]), flush=True)
        gc.collect()


if __name__ == "__main__":
    main()
