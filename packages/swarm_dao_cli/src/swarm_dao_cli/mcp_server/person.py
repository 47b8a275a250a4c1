"""The form that a person answers, and what counts as their yes."""

from mcp import types

from swarm_dao_core.errors import RefusedError
from swarm_dao_core.markdown import document
from swarm_dao_core.ports import ConfirmationRequest
from swarm_dao_core.text import count, one_line, printable

QUICKEST_READER_SECONDS = 1
LEAVE_IT = "Leave it to the user, who can also answer with swarm-dao at a terminal."
_GIST_LINES, _GIST_WIDTH, _DIFF_LINES = 6, 200, 12


def in_full(request: ConfirmationRequest) -> str:
    reason = f"Reason: {request.reason}" * bool(request.reason)
    return printable(document(request.question, reason, request.details, request.diff)) + "\n"


def form_for(request: ConfirmationRequest, file: str) -> types.ElicitRequest:
    """Claude Code shows three or four lines of a form, and Codex a screenful, so `file` holds all of it."""
    told = [line for line in (request.gist or request.details).splitlines() if line]
    if request.reason and not request.change_hash:  # a change's gist has it
        told.append(f"Reason: {request.reason}")
    lines = [one_line(line, _GIST_WIDTH) for line in told[:_GIST_LINES]]
    lines += [f"… and {count(len(told) - _GIST_LINES, 'more line')}"] * (len(told) > _GIST_LINES)
    diff = request.diff.splitlines()
    lines += diff if len(diff) <= _DIFF_LINES else [f"The diff has {len(diff):,} lines, and is in the file."]
    # With no field to fill in, a client may accept by itself. With no default, one stray Enter would be a yes.
    yes = {"type": "boolean", "title": "Yes", "description": f"Read it all first: {file}", "default": False}
    return types.ElicitRequest(
        params=types.ElicitRequestFormParams(
            message=printable("\n".join([" ".join(request.question.split()), *lines])),
            requested_schema={"type": "object", "properties": {"yes": yes}, "required": ["yes"]},
        )
    )


def said_yes(given: object, seconds: float) -> bool:
    """False if no person answered. It raises `RefusedError` if one did, and not with a yes."""
    if not isinstance(given, types.ElicitResult):
        return False
    if seconds < QUICKEST_READER_SECONDS and given.action != "decline":  # a headless client, or a hook
        return False
    if given.action != "accept" or (given.content or {}).get("yes") is not True:
        raise RefusedError("Nobody said yes in the host's form, so nothing was recorded.", LEAVE_IT)
    return True
