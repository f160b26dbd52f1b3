"""Answers each JSON case on standard input with Chromium's tree, as one JSON line."""

import json
import sys

from browser_tree import Browser

with Browser() as browser:
    for line in sys.stdin.buffer:
        print(json.dumps(browser.trees([json.loads(line)])[0]), flush=True)
