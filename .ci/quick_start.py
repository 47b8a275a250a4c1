"""The README's quick start, with whichever `swarm-dao` is on the PATH and a scripted model. Run by `lowest`."""

import importlib
import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

from tests.support.model_server import ModelServer

PACKAGES = ("swarm_dao_cli", "swarm_dao_core", "swarm_dao_forges", "swarm_dao_opencode")
PROPOSAL = ("--title", "Greet", "--path", "hello.py", "--criterion", "Running hello.py prints hello")
WORKER = """exec:echo 'print("hello")' > hello.py; echo Done"""


def run(*words: str, says: str = "") -> str:
    done = subprocess.run(words, capture_output=True, text=True, check=False, stdin=subprocess.DEVNULL)
    if done.returncode or says not in done.stdout:
        sys.exit(f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


# Most dependencies are imported late, by a command that the quick start may not run.
for package in map(importlib.import_module, PACKAGES):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)

Path("project").mkdir()
os.chdir("project")
Path("hello.py").write_text("")
run("git", "init", "-q")
run("git", "config", "user.name", "Author")
run("git", "config", "user.email", "author@example.com")
run("swarm-dao", "init")
run("git", "add", ".")
run("git", "commit", "-qm", "Begin")

run("swarm-dao", "decide", "Add a changelog", "--json", says='"outcome": "held"')
with ModelServer() as server:
    os.environ.update(server.env)
    run("swarm-dao", "models", "--all", "openai/gpt-4o")
    decided = json.loads(run("swarm-dao", "decide", "Greet the user, who sees nothing today", *PROPOSAL, "--json"))
    if not decided["usage"]["cost"]:
        sys.exit("The round has no cost.")
    run("swarm-dao", "models", "--clear")
run("swarm-dao", "ship", "2", "--worker", WORKER, "--check", "grep -q hello hello.py")
run("swarm-dao", "merge", "2")
run(sys.executable, "hello.py", says="hello")
Path("hello.py").write_text('print("hello, you")\n')
run("swarm-dao", "review", "--check", "grep -q you hello.py")
run("swarm-dao", "export")
run("swarm-dao", "verify")
sys.stdout.write("The quick start works at the lowest versions.\n")
