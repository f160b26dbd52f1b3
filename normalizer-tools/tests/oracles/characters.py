"""Counts characters as the paper does, with Python's Unicode data. Input lines are pages as JSON strings."""

import json
import re
import sys
import unicodedata
from collections import Counter

SPACES = {"\n": "newline", "\r": "carriage_return", "\t": "tab", " ": "space"}
CLASSES = {"L": "letter", "M": "mark", "N": "number", "P": "punctuation", "S": "symbol"}


def class_of(character: str) -> str:
    return SPACES.get(character) or CLASSES.get(unicodedata.category(character)[0], "other")


def count(text: str) -> dict[str, int]:
    counts = dict.fromkeys([*SPACES.values(), *CLASSES.values(), "other"], 0)
    for character, times in Counter(text).items():
        counts[class_of(character)] += times
    return {"total": len(text), **counts}


def clean(text: str) -> str:
    kept = text.translate({ord(character): None for character in set(text) if class_of(character) == "other"})
    return re.sub("[\n\r\t ]+", " ", kept).strip(" ")


for line in sys.stdin.buffer:
    page = json.loads(line)
    print(json.dumps({"characters": count(page), "cleaned": count(clean(page))}))
