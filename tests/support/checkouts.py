"""What the tests of unusual repositories share."""

import shutil
import subprocess

import pytest

WORK = {"T1": {"write": {"src/a.txt": "a\n"}}}
QUICK = {"checks": ["true"]}
either_way = pytest.mark.parametrize("sandbox", [True, False], ids=["default sandbox", "no sandbox"])


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def sh(repo, line):
    done = subprocess.run(
        line, shell=True, cwd=repo.root, capture_output=True, text=True, errors="replace", check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()
