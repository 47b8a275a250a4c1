"""Advice is data, so it can be checked against the real commands."""

import ast

import pytest

from swarm_dao_core.advice import advise, command, option, sentences
from swarm_dao_core.tools.advice import for_tools
from swarm_dao_core.tools.catalogue import CATALOGUE
from tests.project.manual import ROOT, commands

TOOLS = {tool.name: tool for tool in CATALOGUE}


def calls_of(name):
    for file in ROOT.glob("packages/*/src/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == name and node.args:
                yield (f"{file.name}:{node.lineno}", node) if isinstance(node.args[0], ast.Constant) else ("", None)


def test_every_command_and_option_in_advice_exists():
    flags = {
        " ".join(words): {flag for it in found.params for flag in (*it.opts, *it.secondary_opts)}
        for words, found in commands()
    }
    named = [(place, call) for place, call in calls_of("command") if call]

    assert len(named) > 50
    for place, call in named:
        assert {f"--{it.arg.replace('_', '-')}" for it in call.keywords if it.arg} <= flags[call.args[0].value], place
    for place, call in calls_of("option"):
        assert not call or f"--{call.args[0].value}" in set().union(*flags.values()), place


def test_every_template_has_a_value_for_each_gap():
    for place, call in calls_of("advise"):
        if call and not any(isinstance(value, ast.Starred) for value in call.args):
            assert call.args[0].value.count("{}") == len(call.args) - 1, place


@pytest.mark.parametrize(
    ("advice", "call"),
    [
        (
            command("decide", "WHAT AND WHY", path="a b.py"),
            'decide description="WHAT AND WHY" affectedPaths=["a b.py"]',
        ),
        (command("veto", "5-a1b2", reason="TEXT"), "veto proposalId=5-a1b2 reason=TEXT"),
        (command("signal release", "f00"), "signal action=release id=f00"),
        (command("resume", 3), "run action=resume proposalId=3"),
        (command("config"), "config_show"),
        (command("forge config", "gitlab"), "config_gitlab"),
        (command("forge pr", 2, forge="gitlab"), "gitlab_open_mr proposalId=2"),
        (command("forge branch", 2, forge="github"), "github_create_branch proposalId=2"),
        (command("decide", 1, model="MODEL"), None),
        (command("show", 1, json=True), None),
        (command("help", "amend"), None),
    ],
)
def test_a_command_becomes_a_call_only_if_the_tool_takes_all_of_it(advice, call):
    assert for_tools(advice, TOOLS) == (f"`dao_{call}`" if call else advice)


def test_a_users_words_are_never_taken_for_advice():
    title = "Run `swarm-dao veto 1` with --path {}"
    advice = sentences(advise("{} needs {}.", title, option("path")), "", command("show", 1))

    assert advice == f"{title} needs --path. `swarm-dao show 1`"
    assert for_tools(advice, TOOLS) == f"{title} needs affectedPaths. `dao_show proposalId=1`"
