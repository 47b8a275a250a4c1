"""`init` keeps a project's fixers off the log, and `doctor` says when they could reach it."""

import configparser
import re
import tomllib

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_cli.host.shields import diagnose_shields
from swarm_dao_core.record.shields import gaps
from tests.support.panel import ScriptedHost

HOOKS = ".pre-commit-config.yaml"
REPOS = "repos:\n- repo: local\n  hooks:\n  - id: end-of-file-fixer\n    exclude: ^own/\n"


def mended(name, text):
    [gap] = gaps({name: text})
    assert gap.mended is None or not list(gaps({name: text} | {gap.path: gap.mended}))
    return gap.mended


@pytest.mark.parametrize(
    "exclude",
    ["exclude: ^vendor/\n", "exclude: '^vendor/' # old\n", "exclude: |\n  (?x)^(\n    vendor/.*\n  )$\n"],
)
def test_pre_commit_keeps_what_it_excluded_and_gains_only_the_log(exclude):
    value = mended(HOOKS, exclude + REPOS).partition("repos:")[0].removeprefix("exclude:")
    pattern = value.partition(" #")[0].strip("|' \n")

    paths = ("vendor/a", ".dao/log/a/b.json", "web/.dao/log/a/b.json", "src/a.py", ".dao/config.json")
    assert [bool(re.search(pattern, path)) for path in paths] == [True, True, True, False, False]


@pytest.mark.parametrize("exclude", ["exclude: ''\n", "exclude: *shared\n", "exclude: (?i)^a\n", "exclude:\n"])
def test_an_exclude_that_cannot_safely_be_extended_is_left_to_a_person(exclude):
    assert mended(HOOKS, exclude + REPOS) is None


@pytest.mark.parametrize(
    ("skip", "wanted"),
    [("", "*.dao/log/*"), ("skip = 'a,b'\n", "*.dao/log/*,a,b"), ('skip = [\n  "a",\n]\n', ["*.dao/log/*", "a"])],
)
def test_codespell_skips_the_log_in_a_toml_file(skip, wanted):
    tools = tomllib.loads(mended("pyproject.toml", f"[tool.codespell]\n{skip}count = true\n[tool.a]\nskip = 1\n"))
    assert tools["tool"] == {"codespell": {"skip": wanted, "count": True}, "a": {"skip": 1}}


@pytest.mark.parametrize(("rest", "wanted"), [("", "*.dao/log/*"), ("\r\nskip = a\r\n", "*.dao/log/*,a")])
def test_codespell_skips_the_log_in_an_ini_file(rest, wanted):
    parser = configparser.ConfigParser()
    parser.read_string(mended(".codespellrc", f"[codespell]{rest}"))
    assert parser["codespell"]["skip"] == wanted


def test_a_project_with_no_fixer_or_with_its_own_exclusion_needs_nothing():
    ours = "repos:\n- repo: local\n  hooks:\n  - id: swarm-dao\n"
    assert not list(gaps({HOOKS: ours, "package.json": "{}", "pyproject.toml": "[project]\n"}))
    assert not list(gaps({HOOKS: f"exclude: ^\\.dao/\n{REPOS}", ".prettierignore": ".dao\n"}))
    assert mended(".prettierignore", "# .dao/log\n.dao/local") == "# .dao/log\n.dao/local\n**/.dao/log/\n"


def test_init_mends_what_doctor_warns_of_from_a_subfolder_too_and_only_once(repo):
    repo.write({HOOKS: REPOS, "package.json": '{"devDependencies": {"prettier": "3"}}', "src/.dao/config.json": "{}"})
    root = repo.root / "src"
    assert "pre-commit, prettier" in diagnose_shields(root).detail

    open_dao(root).init()
    repo.commit()
    open_dao(root).init()

    assert (diagnose_shields(root).status, repo.git("status", "--porcelain")) == ("ok", "")


def test_init_leaves_an_enforced_file_and_a_link_to_a_person(repo):
    dao = open_dao(repo.root, host=ScriptedHost())
    dao.init(mode="enforce")
    repo.write({HOOKS: REPOS})
    (repo.root / ".prettierignore").symlink_to("README.md")
    repo.commit()

    dao.init()

    assert repo.git("status", "--porcelain") == ""
    assert [note.split(",")[0] for note in dao.host.notes] == [f"In {HOOKS}", "In .prettierignore"]
