"""One whole ship inside each generation of the real OpenCode, from its slash command."""

import json
import re

import pytest

from swarm_dao_core.governance.seat import REVIEWERS
from tests.support.agents import SOUND
from tests.support.model_server import ModelServer, Reply, text_of
from tests.support.opencode import VERSIONS, OpenCode, offline_environment
from tests.support.panel import reply
from tests.support.processes import wait_until

CART = "src/shop/cart.py"
DRAFT = {"title": "Add a discount", "type": "product-feature", "affectedPaths": ["src/**"]}
DRAFT["acceptanceCriteria"] = ["A discount lowers the total"]
EDITING = {"write", "edit", "bash", "shell", "apply_patch", "patch"}


@pytest.mark.real_host
@pytest.mark.parametrize("version", VERSIONS)
def test_a_goal_is_decided_built_fixed_and_published_with_no_prompt(version, shop, tmp_path):
    shop.run("opencode", "install")
    shop.commit()  # so OpenCode loads the plugin again in each worktree
    untouched, asked = (shop.root / CART).read_text(), {}

    def children(request):
        marks = {"# Mend this": "fixer", "# Your task": "worker"} | {f"# Your role: {it}": it for it in REVIEWERS}
        role = next((role for mark, role in marks.items() if mark in request.text), None)
        asked[role] = set(request.tools)
        if role in {"worker", "fixer"} and not request.tool_results:
            code = f"def total(prices, off={int(role == 'worker')}):\n    return sum(prices) - off\n"
            return Reply(tool_calls=[host.write_call(CART, code), host.shell_call(f"echo {role} > src/by.txt")])
        if role:
            return SOUND if role in REVIEWERS else "Done."
        return reply() if "# Your seat" in request.text else json.dumps(DRAFT)

    with OpenCode(version, shop.root, tmp_path / "host", children) as host:
        first, last = host.turn([("dao_ship", {"goal": "Let buyers use a discount"})], command="dao/ship")
        wait_until(lambda: len(host.bridges()) <= 1, 20)

    assert "Call dao_ship once" in first.text
    report = text_of(last.messages[-1]["content"])
    assert "Shipped: proposal 1" in report, report
    assert re.search(r"Cost: \$0\.\d+ \([\d,]+ tokens\)", report)
    assert host.prompts == []
    assert [bool(asked[role] & EDITING) for role in ("worker", "fixer", *REVIEWERS)] == [1, 1, 0, 0, 0]
    assert (shop.root / CART).read_text() == untouched
    assert shop.git("show", "dao/1-add-a-discount:src/by.txt") == "fixer"


@pytest.mark.real_host
def test_the_command_line_ships_with_opencode_as_an_acp_worker(shop, tmp_path):
    def worker(request):
        if "# Your task" not in request.text or request.tool_results:
            return "Done."
        return Reply(tool_calls=[("write", {"path": "src/off.txt", "content": "1\n"})])

    shop.approved("src/**")
    with ModelServer(worker) as server:
        env = offline_environment("v2", tmp_path / "host", server.url)
        shipped = shop.json("ship", 1, "--worker", "acp:opencode acp", env=env)

    assert (shipped["status"], shipped["run"]["changes"]) == ("executed", ["src/off.txt"])
