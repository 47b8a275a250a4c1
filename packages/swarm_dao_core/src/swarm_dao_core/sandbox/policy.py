"""The one policy: for each kind of process, what it reads, writes and reaches. Each back end carries it out."""

import posixpath
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from . import excerpts, toolchains
from .choice import Leave
from .home import AtHome
from .sign_ins import SIGN_INS


class Kind(StrEnum):
    """What a confined process is for."""

    EDITOR = "editor"  # a worker or a fixer
    READER = "reader"  # an agent that sits or reviews
    INSTALL = "install"
    CHECK = "check"
    QUERY = "query"  # our own question to one of the project's tools


class Rights(NamedTuple):
    """One that `builds` may write its folder, and has the package caches."""

    builds: bool = False
    network: bool = False
    sign_in: bool = False
    registries: bool = False


RIGHTS = {
    Kind.EDITOR: Rights(builds=True, network=True, sign_in=True),
    Kind.READER: Rights(network=True, sign_in=True),
    Kind.INSTALL: Rights(builds=True, network=True, registries=True),
    Kind.CHECK: Rights(builds=True),
    Kind.QUERY: Rights(),
}
_EVERYDAY = ("PATH", "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "USER", "LOGNAME", "SHELL")
# Withheld even with no sandbox. Only `Leave.env` passes one.
_AUTHORITY = (
    *("SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "GIT_SSH*", "GIT_CONFIG_*_[0-9]*"),
    *("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GPG_AGENT_INFO", "DAO_*TOKEN", "SWARM_DAO_*KEY", "SBP_TOKEN"),
    *(f"{forge}_*{word}" for forge in ("GH", "GITHUB", "GL", "GLAB", "GITLAB") for word in ("TOKEN", "PAT")),
    *("BITBUCKET_*TOKEN", "BITBUCKET_*PASSWORD", "CI_JOB_TOKEN", "CI_REPOSITORY_URL", "ACTIONS_*TOKEN"),
)
# Hidden even inside a folder that may be read. The system's are open to root.
_PRIVATE_AT_HOME = (
    *(".ssh", ".gnupg", ".aws", ".kube", ".docker", ".gitconfig", ".git-credentials", ".pypirc", ".config/git"),
    *(".config/gh", ".config/glab-cli", ".config/gcloud", ".config/swarm-dao"),
)
_PRIVATE = ("/etc/ssh", "/etc/ssl/private", "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gitconfig")


class Access(StrEnum):
    READ = "read"
    WRITE = "write"
    HIDDEN = "hidden"


class Site(NamedTuple):
    """What the host found. `top` is the process's own folder, and `private` are the checkout and its `.git`.

    `tools` are the installations that its programs belong to, and the files that its user's command names.
    `read` gives a file's text, or None.
    """

    home: str
    top: str
    private: tuple[str, ...]
    tools: tuple[str, ...]
    variables: Mapping[str, str]
    read: Callable[[str], str | None]
    agent: str | None = None


class Policy(NamedTuple):
    """Of the `paths` above a file, the nearest decides, and with none the file is hidden.

    The home is private, and starts with `files`. Each of `caches` is there too: by name, the user's real folder,
    which is never written.
    """

    paths: Mapping[str, Access]
    variables: Mapping[str, str]
    network: bool
    files: Mapping[str, str]
    caches: Mapping[str, str]


def policy_for(kind: Kind, site: Site, leave: Leave) -> Policy:
    rights = RIGHTS[kind]
    network = rights.network or (leave.network and kind is Kind.CHECK)
    sign_in = SIGN_INS[site.agent] if rights.sign_in and site.agent else None
    names = [*_EVERYDAY, *toolchains.TOOL_VARIABLES, *toolchains.CERTIFICATES, *toolchains.PROXIES * network]
    files = _texts(site, toolchains.BUILD_SETTINGS * rights.builds)
    files = {path: excerpts.without_credentials(text) for path, text in files.items()}
    if sign_in:
        names += sign_in.variables
        for path, text in _texts(site, sign_in.files).items():
            files[path] = excerpts.for_agent(path, text, sign_in.takes)
    if rights.registries:
        names += toolchains.REGISTRY_VARIABLES
        files |= _registry_files(site)
    names += [name.upper() for text in files.values() for name in excerpts.variables_named(text)]
    passed = unconfined_variables(site.variables, leave)
    variables = {name: value for name, value in passed.items() if name in leave.env or _matches(name, names)}
    variables["GIT_CONFIG_NOSYSTEM"] = "1"  # it is hidden, which git may take for an error
    caches = {name: _outside(site, cache.place) for name, cache in toolchains.CACHES.items() if rights.builds}
    if "go" in caches and "GOMODCACHE" not in site.variables and site.variables.get("GOPATH", "").startswith("/"):
        caches["go"] = f"{site.variables['GOPATH'].partition(':')[0]}/pkg/mod"
    named = [variables.get(name, "") for name in (*toolchains.CERTIFICATES, "GOROOT", "JAVA_HOME", "PIP_FIND_LINKS")]
    named += [path for text in files.values() for path in excerpts.certificates_named(text)]
    return Policy(_paths(rights, site, leave, named), variables, network, files, caches)


def unconfined_variables(variables: Mapping[str, str], leave: Leave) -> dict[str, str]:
    """All but the SSH agent and the forges' tokens."""
    return {name: value for name, value in variables.items() if name in leave.env or not _matches(name, _AUTHORITY)}


def is_below(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def private_paths(site: Site) -> list[str]:
    """Keys, tokens and sign-ins. Only leave that names one exactly opens it."""
    secrets = [*map(AtHome, _PRIVATE_AT_HOME), toolchains.NETRC, *toolchains.REGISTRY_FILES]
    secrets += [file for row in SIGN_INS.values() for file in row.files]
    paths = [*_PRIVATE, *(_outside(site, place) for place in secrets), site.variables.get("SSH_AUTH_SOCK", "")]
    return [path for path in paths if path.startswith("/")]


def _paths(rights: Rights, site: Site, leave: Leave, named: Iterable[str]) -> dict[str, Access]:
    hidden = [*private_paths(site), *toolchains.SYSTEM_REGISTRY_FILES * (not rights.registries)]
    tools = [*site.tools, *(_outside(site, place) for place in toolchains.TOOL_FOLDERS), *named]
    # A folder on the PATH may be the home itself, or /tmp.
    shared = (site.home, *site.private, "/tmp", "/run")  # noqa: S108
    secret = tuple(f"{path}/" for path in hidden)
    readable = [
        path
        for path in map(posixpath.normpath, tools)
        if path.startswith("/") and not f"{path}/".startswith(secret) and not any(is_below(it, path) for it in shared)
    ]
    return {
        **dict.fromkeys([*toolchains.SYSTEM, *readable], Access.READ),
        **dict.fromkeys([site.home, *site.private, *hidden], Access.HIDDEN),
        **dict.fromkeys(leave.read, Access.READ),
        **dict.fromkeys(leave.write, Access.WRITE),
        site.top: Access.WRITE if rights.builds else Access.READ,
    }


def _registry_files(site: Site) -> dict[str, str]:
    files = _texts(site, toolchains.REGISTRY_FILES)
    settings = [value for name, value in site.variables.items() if _matches(name, toolchains.REGISTRY_VARIABLES)]
    settings += [*files.values(), *(site.read(path) or "" for path in toolchains.SYSTEM_REGISTRY_FILES)]
    logins = excerpts.logins_for(site.read(_outside(site, toolchains.NETRC)) or "", "\n".join(settings))
    return files | ({toolchains.NETRC.path: logins} if logins else {})


def _texts(site: Site, places: Iterable[AtHome]) -> dict[str, str]:
    return {place.path: text for place in places if (text := site.read(_outside(site, place))) is not None}


def _outside(site: Site, place: AtHome) -> str:
    return place.outside(site.home, site.variables)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    upper = name.upper()
    return any(fnmatchcase(upper, pattern) if "*" in pattern else upper == pattern for pattern in patterns)
