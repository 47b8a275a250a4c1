"""A text without its comments and code samples.

Rounds are counted again by this for ever, so it depends on no parser's version, and must not change.
"""

import re

_MARK = re.compile(r"^[ \t>]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})|(?P<span>`+)|<!--", re.MULTILINE)
_FENCE_END = re.compile(r"^[ \t>]*(`{3,}|~{3,})[ \t]*$", re.MULTILINE)
_LONGEST_SPAN = 500


def without_comments(text: str) -> str:
    """The text without its HTML comments. One that is quoted as code stays."""
    return _without(text, samples=False) if "<!--" in text else text


def prose(text: str) -> str:
    """The text without its HTML comments and fenced code. What is never closed hides nothing."""
    return _without(text, samples=True)


def _without(text: str, *, samples: bool) -> str:
    kept, start, at = [], 0, 0
    last_comment_end = text.rfind("-->")
    while mark := _MARK.search(text, at):
        at = mark.end()
        if mark["span"]:
            line = text[at : at + _LONGEST_SPAN].partition("\n")[0]
            if mark["span"] in line:
                at += line.index(mark["span"]) + len(mark["span"])
            continue
        if mark["fence"]:
            end = next((it for it in _FENCE_END.finditer(text, at) if it[1].startswith(mark["fence"])), None)
            if end is None:
                break
            at = end.end()
            if not samples:
                continue
        elif at <= last_comment_end:
            at = text.index("-->", at) + len("-->")
        else:
            continue
        kept.append(text[start : mark.start()])
        start = at
    return "".join([*kept, text[start:]])
