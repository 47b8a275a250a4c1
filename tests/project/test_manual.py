"""The manual's examples run, or where they need a model or a forge, at least name real commands and options."""

import re
import shlex
import subprocess
import sys

import pytest

from swarm_dao_core.governance.config import read_config
from tests.project.manual import PAGES, ROOT, commands
from tests.support.governed import make_key
from tests.support.repo import Repo

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def shell_lines(page):
    return [line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]


@pytest.mark.parametrize("page", PAGES)
def test_a_generated_page_is_current(page):
    assert (ROOT / "docs" / page).read_text() == PAGES[page](), "Run `uv run python -m tests.project.manual`."


def test_the_readmes_first_command_decides_in_a_fresh_copy(tmp_path):
    tracked = [*ROOT.glob("packages/*/src/**/*.py"), ROOT / "examples" / "proposal.md"]
    copy = Repo.create(tmp_path, {str(path.relative_to(ROOT)): path.read_bytes() for path in tracked})
    uv, run, _, *args = shlex.split(shell_lines(ROOT / "README.md")[0], comments=True)

    printed = copy.run(*args).stdout

    assert (uv, run) == ("uv", "run")
    assert printed.startswith("HELD FOR A PERSON")
    assert '"fast" has no measure' in printed


@pytest.mark.slow
def test_getting_started_runs_as_written(repo, home):
    (home / ".ssh").mkdir()
    make_key(home / ".ssh" / "id_ed25519")
    repo.write({"tests/test_login.py": "def test_nothing_yet():\n    assert True\n", ".gitignore": "__pycache__\n"})
    repo.commit()
    for line in shell_lines(ROOT / "docs" / "getting-started.md"):
        if line.startswith("swarm-dao"):
            repo.at_terminal(*shlex.split(line)[1:])
        else:
            subprocess.run(line, shell=True, cwd=repo.root, check=True)

    assert repo.json("show", 1)["landed"]
    assert "Lock an account" in (repo.root / "decision.html").read_text()


def test_the_librarys_example_runs(repo):
    [example] = blocks(ROOT / "docs" / "library.md", "python")
    printed = subprocess.run([sys.executable, "-c", example], cwd=repo.root, capture_output=True, text=True, check=True)

    assert "is held, so it cannot be executed" in printed.stdout


def test_the_example_config_and_seat_file_are_read(repo):
    page = ROOT / "docs" / "configuration.md"
    repo.write({".dao/config.json": blocks(page, "json")[0], ".dao/agents/architect.md": blocks(page, "markdown")[0]})

    assert read_config(blocks(page, "json")[0].encode()).mode == "enforce"
    assert [seat["weight"] for seat in repo.json("agents") if seat["enabled"]] == [3, 4, 5, 2, 1, 1]


@pytest.fixture(scope="module")
def options():
    return {
        words: {"--help", *(flag for param in command.params for flag in (*param.opts, *param.secondary_opts))}
        for words, command in commands()
    }


@every_page
def test_every_command_line_in_the_manual_exists(page, options):
    examples = [*shell_lines(page), *re.findall(r"`(swarm-dao [^`]*)`", page.read_text())]
    for example in examples:
        if found := re.search(r"(?:^|\s)swarm-dao ([a-z][^#&|;]*)", re.sub(r"\"[^\"]*\"|'[^']*'", "TEXT", example)):
            words = found[1].split()
            known = [flags for name, flags in options.items() if name[: len(words)] == tuple(words[: len(name)])]
            assert known, example
            assert {word for word in words if word.startswith("--")} <= set().union(*known), example


@every_page
def test_every_link_in_the_manual_leads_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text.casefold()).replace(" ", "-") for text in headings]
