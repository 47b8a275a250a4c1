"""An `exec:` runner that plays a script: `python scripted_agent.py FOLDER`. See `tests.support.agents`."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

folder, prompt, role = Path(sys.argv[1]), sys.stdin.read(), os.environ["SWARM_DAO_ROLE"]
found = re.search(r"(?m)^Task: (\S+)$", prompt)
key = found[1] if found and role in {"worker", "fixer"} else role
script = json.loads((folder / "script.json").read_text())
turns = script.get(key) or script.get("*" if role in {"worker", "fixer"} else "others")
number = len(list(folder.glob(f"{key}.*.call")))
turn = turns[min(number, len(turns) - 1)]
call = {"key": key, "role": role, "prompt": prompt, "folder": str(Path.cwd()), "as": sys.argv[2:]}
call |= {"began": time.time()}
call |= {"mayEdit": os.environ["SWARM_DAO_MAY_EDIT"], "network": os.environ["SWARM_DAO_NETWORK"]}
for name, text in turn.get("write", {}).items():
    path = Path(name.replace("TASK", key))
    if text is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
unique = os.urandom(4).hex()  # in a sandbox, every agent has the same process id
(folder / f"{unique}.new").write_text(json.dumps(call))
(folder / f"{unique}.new").rename(folder / f"{key}.{unique}.call")
if "shell" in turn:
    subprocess.run(turn["shell"], shell=True, check=True, stdout=subprocess.DEVNULL)
while "meet" in turn and not list(folder.glob(f"{turn['meet']}.*.call")):
    assert time.time() < call["began"] + 30, "the other task never started"
    time.sleep(0.02)
time.sleep(turn.get("sleep", 0))
if "met" in turn:
    asked = re.findall(r"with evidence: (.*)\.$", prompt, re.MULTILINE)
    evidence = turn.get("evidence", "The diff shows it.")
    answers = [{"id": name, "met": turn["met"], "evidence": evidence} for ids in asked[-1:] for name in ids.split(", ")]
    turn["say"] = json.dumps({"findings": turn.get("findings", []), "answers": answers})
print(turn.get("say", "Done."))
sys.exit(turn.get("exit", 0))
