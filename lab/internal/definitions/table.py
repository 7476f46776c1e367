"""Merges rows of definitions into a table of internal/configcheck. See README.md."""

import re
import sys
from collections import defaultdict
from typing import NamedTuple

TYPES = {"integer": "int", "float": "double", "enum value": "string", "csv flags": "list", "pattern list": "list"}


class Definition(NamedTuple):
    type: str
    default: str
    allowed: str
    note: str


def definition(kind: str, default: str, allowed: str, note: str = "") -> Definition:
    kind = TYPES.get(kind.lower(), kind.lower())
    if span := re.fullmatch(r"\[(\S+?),\.\.\.,?(\S*)\](?: or (-1))?|(\S+) \.\. (\S+)", allowed):
        allowed = f"{span[3] or span[1] or span[4]}..{span[2] or span[5] or ''}"
    elif kind == "string" and ", " in allowed:
        words = allowed.removeprefix("(case insensitive) ").strip("[]").split(", ")
        if allowed.startswith("(case") or default.isupper() and default.lower() in words:
            words, note = sorted(words), "any-case"
        # Some validators describe themselves in a sentence.
        allowed = "" if any(" " in word for word in words) else " ".join(words)
    else:
        allowed = ""
    return Definition(kind, default, allowed, note)


def main() -> None:
    seen: dict[tuple[str, str], dict[tuple[int, ...], Definition]] = defaultdict(dict)
    for line in sys.stdin:
        version, name, role, kind, *rest = line.rstrip("\n").split("\t")
        if kind != "see dedicated API":
            # librdkafka lists a few settings twice, and the global one comes first.
            seen[name, role].setdefault(tuple(map(int, version.split(".")[:2])), definition(kind, *rest))
    labels = {v: "%d.%d" % v for v in sorted({v for found in seen.values() for v in found})}

    rows: dict[tuple[str, str, str, Definition], str] = defaultdict(str)
    for (name, role), found in sorted(seen.items()):
        run: list[str] = []
        for version, following in zip(labels, [*list(labels)[1:], ()]):
            if version in found:
                run.append(labels[version])
                if found.get(following) != found[version]:
                    rows[name, run[0], run[-1], found[version]] += role
                    run = []

    print("versions", *labels.values(), sep="\t")
    for (name, first, last, defined), roles in rows.items():
        print("\t".join([name, roles, first, last, *defined]).rstrip("\t"))


main()
