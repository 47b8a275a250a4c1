"""Finding the job that runs `check` in a forge's CI files, with the release that it pins and what weakens it."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from swarm_dao_core.errors import InputError
from swarm_dao_core.inputs import decode
from swarm_dao_core.text import one_line

WORKFLOWS, GITLAB, BITBUCKET = ".github/workflows", ".gitlab-ci.yml", "bitbucket-pipelines.yml"
_CHECK = re.compile(r"swarm[-_]dao(?:_cli)?\b[^\n]*\scheck\b[^\n]*--base\b[^\n]*")
_ACTION = re.compile(r"[^/\s]+/[\w.-]*swarm[-_]?dao[\w.-]*@(\S+)", re.IGNORECASE)
_SOURCE = re.compile(r"git\+\S*/[\w.-]*swarm[-_]?dao[\w.-]*(?:@([^\s\"'#]+))?", re.IGNORECASE)
_FAILURE_IGNORED = re.compile(r"\|\|\s*(?:true\b|:|echo\b|exit 0)")

Read = Callable[[str], bytes | None]
"""A file's bytes, by its path from the top of the repository."""


class CiJob(NamedTuple):
    """A job that runs the check. `pin` is empty if it names no release, and `flaw` if nothing is amiss."""

    file: str
    pin: str
    flaw: str = ""
    fix: str = ""


def ci_jobs(workflows: list[str], read: Read) -> list[CiJob]:
    """The jobs in GitHub's `workflows`, and in GitLab's and Bitbucket's files."""
    github = (job for file in workflows if file.endswith((".yml", ".yaml")) for job in _github(file, read))
    return [*github, *_gitlab(read), *_bitbucket(read)]


def _github(file: str, read: Read) -> Iterator[CiJob]:
    workflow = _load(file, read, only_with=b"swarm")
    events = workflow.get("on")
    events = events if isinstance(events, dict) else dict.fromkeys(_texts(events))
    event = next((name for name in ("pull_request_target", "pull_request") if name in events), None)
    for job in map(_mapping, _mapping(workflow.get("jobs")).values()):
        for step in map(_mapping, _sequence(job.get("steps"))):
            action = _ACTION.fullmatch("".join(_texts(step.get("uses"))))
            checks = _mapping(step.get("with")).get("check") != "false" if action else _runs_check(step.get("run"))
            if not checks:
                continue
            found = CiJob(file, action[1] if action else _pin(job, workflow.get("env")))
            if event is None:
                yield _with(found, "does not run on pull requests", "Run it on pull_request_target.")
            elif any(part.get("if") in ("false", "${{ false }}") for part in (job, step)):
                yield _with(found, "is switched off", "Take out its `if`.")
            elif "true" in (job.get("continue-on-error"), step.get("continue-on-error")):
                yield _with(found, "passes when the check fails", "Take out continue-on-error.")
            elif _mapping(events[event]).keys() & {"paths", "paths-ignore"}:
                yield _with(found, "runs only for some paths", "Take out the filter on paths.")
            elif event == "pull_request":
                yield _with(found, "can be rewritten by the change that it judges", "Run it on pull_request_target.")
            elif not file.startswith(f"{WORKFLOWS}/swarm-dao"):
                yield _with(found, "is not in a file that is always critical", f"Move it to {WORKFLOWS}/swarm-dao.yml.")
            else:
                yield _heeded(found, step.get("run"))


def _gitlab(read: Read) -> Iterator[CiJob]:
    files = [GITLAB]
    entries: dict[str, tuple[str, Any]] = {}
    for file in files:  # it grows with each local include
        pipeline = _load(file, read)
        for name, entry in pipeline.items():
            entries.setdefault(name, (file, entry))
        includes = pipeline.get("include")
        for include in includes if isinstance(includes, list) else [includes]:
            local = include.get("local") if isinstance(include, dict) else include
            if isinstance(local, str) and local.lstrip("/") not in files:
                files.append(local.lstrip("/"))
    pipeline = {name: entry for name, (_, entry) in entries.items()}
    for name, (file, _) in entries.items():
        job = _extended(name, pipeline)
        if name.startswith(".") or not _runs_check(job.get("script")):
            continue
        found = CiJob(file, _pin(job, pipeline.get("variables"), pipeline.get("default")))
        rules = [job, *map(_mapping, _sequence(job.get("rules")))]
        if any(rule.get("allow_failure", "false") != "false" for rule in rules):
            yield _with(found, "passes when the check fails", "Take out allow_failure.")
        elif all(rule.get("when") in ("manual", "never") for rule in rules[1:] or rules):
            yield _with(found, "does not start by itself", "Take out its `when`.")
        elif not any("merge_request" in text.lower() for text in _texts([job, pipeline.get("workflow")])):
            yield _with(found, "does not run on merge requests", "Give it the rule in examples/ci/gitlab.yml.")
        else:
            yield _heeded(found, job.get("script"))


def _extended(name: str, pipeline: dict[str, Any]) -> dict[str, Any]:
    """A GitLab job with what it inherits."""
    names = [name]
    job: dict[str, Any] = {}
    for one in names:
        own = _mapping(pipeline.get(one))
        job = own | job | {"variables": _mapping(own.get("variables")) | job.get("variables", {})}
        names += [parent for parent in _texts(own.get("extends")) if parent not in names]
    return job


def _bitbucket(read: Read) -> Iterator[CiJob]:
    for trigger, pipelines in _mapping(_load(BITBUCKET, read, only_with=b"swarm").get("pipelines")).items():
        for step in (_mapping(node) for node in _nodes(pipelines) if isinstance(node, dict)):
            if not _runs_check(step.get("script")):
                continue
            found = CiJob(BITBUCKET, _pin(step))
            if trigger != "pull-requests":
                yield _with(found, "does not run on pull requests", "Put it under pull-requests.")
            elif step.get("trigger") == "manual" or "condition" in step:
                yield _with(found, "does not run for every change", "Take out its trigger or condition.")
            else:
                yield _heeded(found, step.get("script"))


def _with(job: CiJob, flaw: str, fix: str) -> CiJob:
    return job._replace(flaw=flaw, fix=fix)


def _heeded(job: CiJob, script: object) -> CiJob:
    if any(_FAILURE_IGNORED.search(line) for line in _runs_check(script)):
        return _with(job, "passes when the check fails", "Take out the `||` after the check.")
    return job


def _runs_check(script: object) -> list[str]:
    """The lines of a script that run the check."""
    return [found[0] for line in _lines(script) if (found := _CHECK.search(line)) and not line.startswith("echo ")]


def _pin(*places: object) -> str:
    sources = (found for place in places for line in _lines(place) if (found := _SOURCE.search(line)))
    return next((found[1] or "" for found in sources), "")


def _lines(script: object) -> list[str]:
    lines = (line.strip() for text in _texts(script) for line in text.replace("\\\n", " ").split("\n"))
    return [line for line in lines if not line.startswith("#")]


def _load(file: str, read: Read, only_with: bytes = b"") -> dict[str, Any]:
    data = read(file)
    if data is None or only_with not in data.lower():
        return {}
    try:
        # This loader builds only text, lists and mappings, so `on` stays a word and GitLab's tags do no harm.
        documents = list(yaml.load_all(decode(data, file), yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{file} is not valid YAML: {one_line(str(error))}", "Mend it, or CI cannot run.") from error
    return _mapping(documents[-1]) if documents else {}


def _mapping(node: object) -> dict[str, Any]:
    """A node's keys, with those that `<<` merges in."""
    if not isinstance(node, dict):
        return {}
    merged = node.get("<<")
    parents = merged if isinstance(merged, list) else [merged]
    return {key: value for part in (*parents, node) if isinstance(part, dict) for key, value in part.items()}


def _sequence(node: object) -> list[Any]:
    return node if isinstance(node, list) else []


def _texts(node: object) -> list[str]:
    return [one for one in _nodes(node) if isinstance(one, str)]


def _nodes(node: object) -> Iterator[object]:
    """A node and all below it, each once: a few aliases can stand for millions."""
    waiting, seen = [node], set()
    while waiting:
        one = waiting.pop()
        if id(one) not in seen:
            seen.add(id(one))
            yield one
            waiting += reversed(one.values() if isinstance(one, dict) else _sequence(one))
