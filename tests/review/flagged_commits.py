"""Print what the diff rules flag in the history of each repository named on the command line."""

import sys
from pathlib import Path

from swarm_dao_cli.host.git.repository import GitRepository
from swarm_dao_cli.host.git.run import git
from swarm_dao_cli.host.git.trees import files_at
from swarm_dao_core.diff import project_changes, project_texts
from swarm_dao_core.review.detection import MANIFESTS, detect
from swarm_dao_core.review.weakened_checks import weakened_checks
from swarm_dao_core.review.weakened_tests import weakened_tests

COMMITS = 150


def judged(root):
    """Each commit's changes, with the checks detected in its parent and that parent's files."""
    repository = GitRepository(root)
    for commit in git(root, "rev-list", "--no-merges", "--min-parents=1", f"-{COMMITS}", "HEAD").split():
        base = repository.resolve(f"{commit}^")
        files = files_at(root, base)
        checks = detect(files, project_texts(repository, base, MANIFESTS), lambda _: True).checks
        yield commit, project_changes(repository, base, commit), checks, list(files)


def report(name, commits):
    flagged = 0
    for commit, changes, checks, files in commits:
        found = [*weakened_tests(changes), *weakened_checks(changes, checks, files)]
        flagged += bool(found)
        sys.stdout.writelines(f"{name} {commit[:8]} {weakening.text}\n" for weakening in found)
    sys.stdout.write(f"{name}: {flagged} of {len(commits)} flagged\n")


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        report(folder.name, list(judged(folder.resolve())))
