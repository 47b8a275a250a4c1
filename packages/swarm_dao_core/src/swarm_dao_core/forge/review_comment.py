"""The one comment that a review keeps on its pull request."""

from collections.abc import Callable, Iterator

from swarm_dao_core.governance.findings import Finding, FindingState
from swarm_dao_core.markdown import code, document, inert, literal
from swarm_dao_core.review.outcome import Review
from swarm_dao_core.text import count, one_line
from swarm_dao_core.views.findings import finding_head, finding_notes, findings_summary, standing_word
from swarm_dao_core.views.verdict import readers_words

from .posts import digest

_LONGEST, _CUT_BYTES = 2500, 300


def marker(review: Review) -> str:
    """The comment's first line. Each project of a repository has its own."""
    return f"[//]: # (swarm-dao review {digest(review.prefix)})"


def comment(review: Review, next_step: str, size: int, share: Callable[[str], str]) -> str:
    """At most `size` bytes. `share` masks each text before it is escaped, which could disguise a secret."""

    def plain(text: str) -> str:
        return literal(one_line(share(text), _LONGEST))

    def item(finding: Finding) -> str:
        notes = (
            f"{label}: {plain(text) if label == 'Note' else inert(code([one_line(share(text), _LONGEST)]))}"
            for label, text in finding_notes(finding)
        )
        said = plain(f"{finding_head(finding)}: {finding.description}")
        return "\n    - ".join([f"- **{standing_word(finding).capitalize()}.** {said}", *notes])

    def items() -> Iterator[tuple[str, str]]:
        if review.unverified:
            yield "note", f"- **Not verified.** {plain(review.unverified)}"
        yield from (("blocking finding", item(it)) for it in review.findings if it.blocks)
        yield from (("fault", f"- **Fails.** {plain(fault)}") for fault in review.recorded.faults)
        others = (it for it in review.findings if not it.blocks and it.state is not FindingState.CLOSED)
        yield from (("other finding", item(it)) for it in others)
        yield from (("note", f"- {plain(note)}") for note in review.notes)

    where = f" in {plain(review.prefix)}" * bool(review.prefix)
    top = document(
        marker(review),
        f"## Swarm DAO review{where}: {review.result}",
        f"{findings_summary(review.findings)}. Commit {review.head[:12]}, against {review.recorded.base[:12]}.",
    )
    ran = "No check or proof was run." if review.sandbox is None else f"It ran {count(len(review.checks), 'check')}."
    end = document(f"{plain(readers_words(review.recorded))}. {ran}", f"**Next:** {plain(next_step)}")
    room, kept, cut = size - len(f"{top}{end}".encode()) - _CUT_BYTES, list[str](), list[str]()
    for kind, text in items():
        room -= len(text.encode()) + 1
        kept.append(text) if room >= 0 else cut.append(kind)
    left_out = ", ".join(count(cut.count(kind), kind) for kind in dict.fromkeys(cut))
    said = f"**Cut to fit:** {left_out}. The review's own output has them all." * bool(cut)
    return document(top, "\n".join(kept), said, end)
