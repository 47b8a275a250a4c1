"""The project that a journey changes, and what its agents say."""

import json
import re
import shutil

from swarm_dao_cli import open_dao
from swarm_dao_core.planning.branches import branch_name
from tests.support.agents import SOUND
from tests.support.fake_secrets import token
from tests.support.forges import BitbucketCloud, GitHub, GitLab
from tests.support.governed import LOGIN, make_key
from tests.support.panel import PROPOSAL, SEATS, outputs

_QUICK_MS, _RUNS = 1000, 3
_WEIGHING = {
    "proposer": {"title": "A colour table", "approach": "Look the colour up."},
    "falsifier": {"objection": "It loads twice.", "severity": "serious"},
    "synthesizer": {"title": "One lookup", "approach": "Look it up once."},
    "verifier": {"verdict": "pass", **json.loads(SOUND)},  # which does for an approach and for a change
}


class Trip:
    """A clone of the shared project, which so stays as it was."""

    def __init__(self, bench, size, agents):
        self.bench, self.size, self.agents = bench, size, agents
        self.folder = bench.folder()
        self.repo = bench.project(size).clone(self.folder / "clone")
        self.repo.git("config", "gc.auto", "0")
        self.repo.git("remote", "remove", "origin")
        self.dao = open_dao(self.repo.root)
        self.key = make_key(self.folder / "key")
        self.github, self.gitlab, self.bitbucket = self.forges = GitHub(), GitLab(), BitbucketCloud()
        self.configure(checks=["test ! -f lib/broken"])
        self.play()

    def close(self):
        for forge in self.forges:
            forge.close()
        shutil.rmtree(self.folder)

    def configure(self, **settings):
        config = json.loads((self.repo.root / ".dao/config.json").read_text())
        self.repo.write({".dao/config.json": json.dumps(config | settings)})

    def play(self, files=None):
        """Workers write `files`, and every other role approves."""
        weighing = {role: {"say": json.dumps(said)} for role, said in _WEIGHING.items()}
        self.agents.play(weighing | {"*": {"write": files or {}}})

    def play_ideas(self, *titles):
        """Each seat offers one of the `titles`."""
        idea = {"type": "bug-fix", "description": "The file shows it.", "criterion": "A test shows it"}
        ideas = (json.dumps(idea | {"title": title, "paths": "src/theme.py"}) for title in titles)
        self.agents.play({seat: {"say": said} for seat, said in zip(SEATS, ideas, strict=False)})

    def propose(self, path, kind="product-feature"):
        """The number of a new proposal, made without being timed."""
        fields = {"affected_paths": [path], "type": kind, "rollback_conditions": ["Any page fails to load"]}
        return self.dao.propose(**PROPOSAL | fields).number

    def decided(self, path, kind="product-feature"):
        """As `propose`, and every seat is for it."""
        return self.dao.record(self.propose(path, kind), outputs()).number

    def newest(self):
        return self.repo.json("list", "--limit", 1)[0]["id"]

    def held(self):
        return self.decided(LOGIN, "security-change")

    def branch_by_hand(self, name, path):
        self.repo.commit()
        self.repo.git("switch", "-qc", name)
        self.repo.write({path: "BY_HAND = 1\n"})
        self.repo.commit()

    def false_match(self, ref, path):
        """The fingerprint of a made-up key, which is left in the working tree."""
        self.repo.write({path: f"SAMPLE = '{token(path)}'\n"})
        return re.search(r"secret-\w+", self.repo.run("review", ref, code=3).stdout)[0]

    def push(self, forge, ref):
        forge.push(branch_name(self.dao.show(ref)))

    def typical(self, once, *, repeat):
        """The timing of `once()`, or of the middle run if it can be repeated and is quick."""
        timings = [once()]
        if repeat and timings[0].ms < _QUICK_MS:
            timings += [once() for _ in range(min(self.bench.runs, _RUNS) - 1)]
        return sorted(timings)[(len(timings) - 1) // 2]
