"""Scripted workers and reviewers, and small real projects for them to work on."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import attrs

from swarm_dao_cli.host.user_settings import change_settings
from swarm_dao_core.sandbox.choice import Leave

from .panel import reply

PASS = {"met": True}
CLEAN = {"say": '{"findings": []}'}
PYTHON = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "0.3.0"\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "src/shop/__init__.py": "",
    "src/shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_cart.py": "from shop import cart\n\n\ndef test_total():\n    assert cart.total([1, 2]) == 3\n",
}
NODE = {
    "package.json": json.dumps({"name": "shop", "version": "1.2.0", "scripts": {"test": "node --test"}}),
    "src/cart.js": "exports.total = (prices) => prices.reduce((a, b) => a + b, 0);\n",
    "test/cart.test.js": "const test = require('node:test');\nconst assert = require('node:assert');\n"
    "const cart = require('../src/cart');\ntest('adds prices', () => assert.equal(cart.total([1, 2]), 3));\n",
}


def allow(leave):
    change_settings(lambda old: attrs.evolve(old, sandbox=(old.sandbox or Leave()) | leave))


class Agents:
    """One runner for every role. `play` gives each task or role its turns; the last one repeats.

    A turn may `write` files (None deletes; TASK in a path is the task's id), run a `shell` line, wait to `meet`
    another task, `sleep`, `say` something and `exit`. `*` stands for every other task. A reviewer's turn may instead
    say whether all that it is asked about is `met`, with that `evidence` and its `findings`.

    The agents keep their notes in `folder`, which the test's user opens to the sandbox in their settings.
    """

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        program = [sys.executable, "-S", str(Path(__file__).with_name("scripted_agent.py")), str(self.folder)]
        self.runner = f"exec:{shlex.join(program)}"
        allow(Leave(write=(str(self.folder),)))
        self.play({})

    def play(self, script):
        turns = {"tracer": CLEAN, "verifier": PASS, "auditor": CLEAN, "others": {"say": reply()}} | script
        listed = {key: value if isinstance(value, list) else [value] for key, value in turns.items()}
        (self.folder / "script.json").write_text(json.dumps(listed))

    def calls(self, key="*"):
        found = (json.loads(path.read_text()) for path in self.folder.glob(f"{key}.*.call"))
        return sorted(found, key=lambda call: call["began"])

    def at_work(self):
        listed = subprocess.run(["ps", "-eww", "-o", "args="], capture_output=True, text=True, check=True)
        return f"scripted_agent.py {self.folder}" in listed.stdout


CART = "src/shop/cart.py"
FAIL = {"met": False, "evidence": "It ignores rounding."}
# The same as PASS, for a reviewer that is not the scripted agent.
SOUND = json.dumps({"findings": [], "answers": [{"id": f"c{n}", "met": True, "evidence": "It does."} for n in (1, 2)]})
EMPTY_RAISES = "def total(prices):\n    return prices[0] + sum(prices[1:])\n"


def finds(**more):
    """A reviewer's turn that reports the fault of EMPTY_RAISES."""
    finding = {"severity": "high", "description": "An empty cart now raises.", "path": CART, "line": 2}
    return {"say": json.dumps({"findings": [finding | {"quote": "prices[0]", **more}]})}


def proof(content="from shop import cart\nassert cart.total([]) == 0\n", path="proof_cart.py"):
    return {"path": path, "content": content, "command": f"python {path}"}
