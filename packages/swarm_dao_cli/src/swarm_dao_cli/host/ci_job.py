"""What a CI service's variables say of the job that we run in."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from swarm_dao_core.errors import InputError
from swarm_dao_core.forge.port import Job
from swarm_dao_core.forge.settings import ForgeName, Target, api_base
from swarm_dao_core.text import one_line

# The variables for the repository, the API's address and the request's number.
_SERVICES = {
    ForgeName.GITHUB: ("GITHUB_REPOSITORY", "GITHUB_API_URL", ""),
    ForgeName.GITLAB: ("CI_PROJECT_PATH", "CI_API_V4_URL", "CI_MERGE_REQUEST_IID"),
    ForgeName.BITBUCKET: ("BITBUCKET_REPO_FULL_NAME", "", "BITBUCKET_PR_ID"),
}


def current_job() -> Job:
    ours = _number_in("SWARM_DAO_REQUEST")
    for name, (repository, address, number) in _SERVICES.items():
        if path := os.environ.get(repository, "").strip():
            target = Target(name, api_base(name, os.environ.get(address, "")), path)
            return Job(target, ours or (_number_in(number) if number else _number_in_the_event()))
    return Job(None, ours)


def request_number(given: str, source: str) -> int | None:
    if given.strip() and not re.fullmatch(r"[1-9][0-9]{0,14}", given.strip()):
        raise InputError(
            f'{source} is "{one_line(given, 60)}", which is not the number of a pull or merge request.',
            "Give the number alone, such as 7, or leave it empty.",
        )
    return int(given) if given.strip() else None


def _number_in(variable: str) -> int | None:
    return request_number(os.environ.get(variable, ""), variable)


def _number_in_the_event() -> int | None:
    with suppress(OSError, ValueError, LookupError, TypeError):  # not every event has a pull request
        return int(json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]["number"])
    return None
