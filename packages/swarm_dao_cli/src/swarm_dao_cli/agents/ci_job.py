"""The CI job that `install` writes: a recipe, pinned to where this Swarm DAO came from."""

import json
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlparse
from urllib.request import url2pathname

from swarm_dao_cli.host.git.run import try_git
from swarm_dao_core.enforcement.ci_jobs import BITBUCKET, GITLAB, WORKFLOWS, ci_jobs
from swarm_dao_core.errors import InputError, UnsupportedError
from swarm_dao_core.governance.own_paths import HOST_FILES
from swarm_dao_core.text import unix_lines

from .settings_files import Part, text_in

_FILES = {"github": HOST_FILES["ci"], "gitlab": GITLAB, "bitbucket": BITBUCKET}
# Any sign-in before the host's name is dropped.
_SOURCE = re.compile(
    r"(?:git\+)?(?:https://(?:[^/@]+@)?([\w.:-]+)/|(?:ssh://)?git@([\w.-]+)[:/])([\w./-]+?)(?:\.git)?/?@([0-9a-f]{40,64})"
)
_PINS = re.compile(r'(?<=uses: )(?!actions/)\S+@\S+.*|(?<=")git\+https://[^"]+')
_GIVE_SOURCE = "Run `swarm-dao install ci --source https://HOST/OWNER/swarm-dao@COMMIT`, with a whole commit hash."


class Source(NamedTuple):
    """Where CI gets Swarm DAO."""

    host: str
    repository: str
    commit: str


def forge_of(top: Path) -> str | None:
    """By the remote's name, or else by the files."""
    remote = (try_git(top, "remote", "get-url", "origin") or "").lower()
    named = (name for name in _FILES if re.match(rf"(?:\w+://)?[^/]*{name}", remote))
    return next(named, None) or next(
        (name for name, file in _FILES.items() if (top / file.split("/")[0]).exists()), None
    )


def job_parts(top: Path, source: str | None) -> list[Part]:
    """Nothing if a job already runs the check. `UnsupportedError` says what must be done by hand."""
    workflows = [f"{WORKFLOWS}/{file.name}" for file in sorted((top / WORKFLOWS).glob("*")) if file.is_file()]
    if ci_jobs(workflows, lambda file: text_in(top / file).encode() or None):
        return []
    if (forge := forge_of(top)) is None:
        raise UnsupportedError("No remote or CI file shows which forge this is.", "Add the remote, or see docs/ci.md.")
    if forge == "gitlab":
        cause = "GitLab's job belongs in a protected project, where a change cannot rewrite it."
        raise UnsupportedError(cause, "Put Swarm DAO's examples/ci/gitlab.yml there, as docs/ci.md says.")
    if text_in(top / _FILES[forge]):
        raise UnsupportedError(f"{_FILES[forge]} is your own.", f"Add Swarm DAO's examples/ci/{forge}.yml to it.")
    if (origin := checked_source(source) if source else _source(_installed_from())) is None:
        raise UnsupportedError("This Swarm DAO did not come from a repository that CI could reach.", _GIVE_SOURCE)
    if forge == "github" and origin.host != "github.com":
        raise UnsupportedError(f"An action must come from github.com, not {origin.host}.", _GIVE_SOURCE)
    pin = origin.repository if forge == "github" else f"git+https://{origin.host}/{origin.repository}.git"
    job = _PINS.sub(f"{pin}@{origin.commit}", _recipe(forge))
    return [_part(forge)._replace(put=lambda _text: job)]


def written_parts() -> list[Part]:
    return [_part("github"), _part("bitbucket")]


def _part(forge: str) -> Part:
    """A job is still ours if only its pin has moved."""
    bare = _PINS.sub("", _recipe(forge))
    return Part(_FILES[forge], str, lambda text: "" if _PINS.sub("", unix_lines(text)) == bare else text)


def _recipe(forge: str) -> str:
    return (Path(__file__).with_name("recipes") / f"{forge}.yml").read_text("utf-8")


def checked_source(given: str) -> Source:
    if (source := _source(given)) is None:  # never quoted, since it may hold a password
        raise InputError("--source is not a repository's address with a whole commit hash.", _GIVE_SOURCE)
    return source


def _source(text: str) -> Source | None:
    found = _SOURCE.fullmatch(text.strip())
    return Source(found[1] or found[2], found[3], found[4]) if found else None


def _installed_from() -> str:
    """For a local clone, its remote, at the newest commit that both have."""
    installed = next(iter(distributions(name="swarm-dao")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id", "HEAD")
    if url.startswith("file:") and ((clone := Path(url2pathname(urlparse(url).path))) / ".git").exists():
        url, commit = try_git(clone, "remote", "get-url", "origin"), try_git(clone, "merge-base", commit, "origin/HEAD")
    return f"{url}@{commit}"
