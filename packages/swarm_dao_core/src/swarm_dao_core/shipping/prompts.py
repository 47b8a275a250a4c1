"""What workers are told, and the two things that they can say back."""

import re
from collections.abc import Sequence

from swarm_dao_core.governance.findings import Evidence, Finding
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.panel.brief import proposal_text
from swarm_dao_core.panel.concerns import decided
from swarm_dao_core.panel.prompting import quoted
from swarm_dao_core.paths import normalise
from swarm_dao_core.text import bullets, listing, one_line

from .pitfalls import Pitfall
from .run import TaskProgress

NOTHING_TO_CHANGE = "NOTHING TO CHANGE"
_REQUEST = re.compile(r"(?m)^[\s>*-]*NEED PATH\W*?:\**[ \t]*(?:`([^`\n]+)`|(\S+))[ \t:,\u2013\u2014-]*(.*)$")
_WORKING = f"""\
You are building one task of an approved change. The working folder is a git worktree that is yours alone. \
Nobody will answer a question, so decide, and edit the files there.

- Change only the task's paths. If it cannot be done without another, do all that you can, and end with a line for \
each, in the form NEED PATH: `the/path` and the reason. A person will be asked.
- Do not delete, skip or weaken tests, or alter how the checks run, unless the proposal says so.
- Put no key or password in a file. Do not commit, push or switch branches.
- The checks are run for you when you finish, and reviewers read your diff. Run them first if you can.
- Finish with two or three sentences on what you did. If the task is already done, change nothing and \
reply {NOTHING_TO_CHANGE}."""


def work_prompt(
    proposal: Proposal, checks: Sequence[str], work: TaskProgress, pitfalls: Sequence[Pitfall]
) -> tuple[str, str]:
    """The part that every worker shares, and this task's own."""
    task = work.task
    shared = [_WORKING, "# The proposal", quoted("proposal", proposal_text(proposal.content)), *decided(proposal)]
    shared += [f"# The checks\n{bullets(checks)}"] if checks else []
    own = [f"# Your task\nTask: {task.id}\nTitle: {task.title}\nPaths: {', '.join(task.paths)}"]
    own += [f"It must meet:\n{quoted('criteria', bullets(task.criteria))}"] if task.criteria else []
    if pitfalls:
        lessons = bullets([pitfall.lesson for pitfall in pitfalls])
        own.append(f"# What went wrong before in this project\n{quoted('pitfalls', lessons)}")
    if work.feedback:
        faults = "\n\n".join(dict.fromkeys(filter(None, (work.objection, work.feedback))))
        own.append(f"# Mend this\nThe work so far is in the folder. It was turned back:\n{quoted('fault', faults)}")
    elif work.commit:
        own.append("The work so far is in the folder. Go on from it. These paths hold, whatever the proposal lists.")
    if work.wants:
        own.append(f"No person has allowed {listing(work.wants, 20)}. Do without, if you can.")
    return "\n\n".join(shared), "\n\n".join(own)


def requested_paths(reply: str) -> dict[str, str]:
    """The paths that a worker asks for, each with its reason."""
    return {normalise(one_line(ticked or bare)): one_line(why) for ticked, bare, why in _REQUEST.findall(reply)}


def to_mend(finding: Finding) -> str:
    """A finding as its fixer hears it, with the test that proves it."""
    told = [str(finding), *[f"The code: {finding.quote}"] * bool(finding.quote)]
    if (proof := finding.proof) and finding.evidence is Evidence.PROVED:
        told.append(
            f"This test must pass. It is run as `{proof.command}` from a new file, {proof.path}. "
            f"Leave no file at that path.\n{proof.content}"
        )
    return "\n".join(told)
