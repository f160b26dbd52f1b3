"""Seeds one mistake at a time in sound templates, and counts those that `fix` mends and `lint` reports.

seeded.py target/release/normalizer FOLDER...
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

MARKER = re.compile(r"\{%.*?%\}|\{\{.*?\}\}|\{#.*?#\}|<\?.*?(?:\?>|\Z)", re.DOTALL)
EXPRESSION = re.compile(r"\{\{|\{#|<\?=|<\?php echo [^;]*;?\s*\?>")
TOKEN = re.compile(
    r"<!--.*?-->|<(script|style|title|textarea)\b.*?</\1>|<(/?)([a-z][a-z0-9]*)\b[^>]*>", re.DOTALL
)
# Leaving out these end tags is no mistake.
OPTIONAL = {"html", "head", "body", "p", "li", "dt", "dd", "option", "optgroup", "caption", "colgroup"}
OPTIONAL |= {"thead", "tbody", "tfoot", "tr", "td", "th"}
STRAYS = ["span", "div", "a", "em", "li", "ul", "section", "label"]
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
KINDS = ["stray:", "missing, no statement before the parent's end tag:", "missing, other:"]
SEEDS_PER_FILE = 8


class Element(NamedTuple):
    name: str
    content: int
    end: range
    # The names that are open at its end, and where its parent's end tag is.
    around: list[str]
    parent_end: list[int]


def elements(source: str) -> Iterator[Element]:
    masked = MARKER.sub(lambda marker: " " * len(marker[0]), source)
    stack: list[tuple[str, int, list[int]]] = []
    for tag in TOKEN.finditer(masked):
        name, names = tag[3], [name for name, _, _ in stack]
        if name and not tag[2] and name not in VOID and not tag[0].endswith("/>"):
            stack.append((name, tag.end(), []))
        elif tag[2] and name in names and tag[0] == f"</{name}>":
            index = len(names) - 1 - names[::-1].index(name)
            stack[index][2].append(tag.start())
            yield Element(
                name, stack[index][1], range(*tag.span()), names, stack[index - 1][2] if index else []
            )
            del stack[index:]


def seeds(source: str, rng: random.Random) -> Iterator[tuple[str, str, str]]:
    """The kind of mistake, the tag that it is about, and the source that has it."""
    statements = [marker.start() for marker in MARKER.finditer(source) if not EXPRESSION.match(marker[0])]

    def is_straight(start: int, end: int) -> bool:
        return not any(start <= at < end for at in statements)

    places = [element for element in elements(source) if is_straight(element.content, element.end.start)]
    for name, content, end, around, parent_end in rng.sample(places, min(len(places), SEEDS_PER_FILE)):
        if strays := [stray for stray in STRAYS if stray not in around]:
            stray = f"</{rng.choice(strays)}>"
            yield KINDS[0], stray, source[: end.start] + stray + source[end.start :]
        if name not in OPTIONAL:
            is_near = parent_end and is_straight(content, parent_end[0])
            yield KINDS[1 if is_near else 2], f"</{name}>", source[: end.start] + source[end.stop :]


def is_restored(fixed: str, source: str, tag: str) -> bool:
    """Whether the tag has as many partners as it had."""
    return fixed.count(tag) - fixed.count("<" + tag[2:-1]) == source.count(tag) - source.count(
        "<" + tag[2:-1]
    )


def main(program: str, *folders: str) -> None:
    for folder in folders:
        rng, counts = random.Random(1), Counter[tuple[str, str]]()
        paths = sorted(path for path in Path(folder).rglob("*") if path.suffix in (".html", ".php"))
        sources = [(path, path.read_text(errors="replace")) for path in paths]
        cases = [(path, source, seed) for path, source in sources for seed in seeds(source, rng)]
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch, f"{number}{path.suffix}") for number, (path, _, _) in enumerate(cases)]
            for file, (_, _, (_, _, seeded)) in zip(files, cases, strict=True):
                file.write_text(seeded)
            lint = subprocess.run([program, "lint", "--json", scratch], capture_output=True, check=False)
            reported = {json.loads(line)["file"] for line in lint.stdout.splitlines()}
            subprocess.run([program, "fix", scratch], capture_output=True, check=False)
            for file, (_, source, (kind, tag, seeded)) in zip(files, cases, strict=True):
                fixed = file.read_text()
                assert MARKER.findall(fixed) == MARKER.findall(source), "a marker has changed"
                counts[kind, "seeded"] += 1
                counts[kind, "reported"] += str(file) in reported
                counts[kind, "mended"] += fixed != seeded and is_restored(fixed, source, tag)
        for kind in KINDS:
            print(
                folder, kind, *(f"{counts[kind, what]} {what}" for what in ("seeded", "mended", "reported"))
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
