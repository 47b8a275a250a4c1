"""What `execute` and `rollback` keep in git has git-crypt's files encrypted, and a rollback gives back plain text."""

import pytest

from tests.support.checkouts import needs, sh

pytestmark = needs("git-crypt")
COMMITTED, EDITED, NEW = (f"src/conf/{name}.txt" for name in ("committed", "edited", "new"))
BEFORE = {COMMITTED: "harbour one\n", EDITED: "harbour two\r\n", NEW: "harbour three\n"}


@pytest.fixture(params=[""])
def shop(make_shop, request):
    shop, key = make_shop(), request.param
    sh(shop, "git-crypt init" + f" -k {key}" * bool(key))
    rule = f"src/conf/** filter=git-crypt{'-' * bool(key)}{key}\n"
    shop.write({".gitattributes": rule, COMMITTED: BEFORE[COMMITTED], EDITED: "harbour\n"})
    shop.commit()
    shop.write(BEFORE)
    shop.approved("src/**", ".gitattributes")
    shop.dao.execute(1)
    return shop


def every_object(shop):
    return sh(shop, "git cat-file --batch-all-objects --batch")


@pytest.mark.parametrize(
    ("shop", "work"),
    [("", ""), ("team", ": > .gitattributes; git add .gitattributes")],
    ids=["default key", "named key whose attribute is dropped"],
    indirect=["shop"],
)
def test_git_never_gets_the_plain_text_and_a_rollback_brings_it_back(shop, work):
    assert "harbour" not in every_object(shop)
    shop.write({COMMITTED: "harbour four\n", NEW: "harbour five\n"})
    sh(shop, f"rm {EDITED}; {work}")

    shop.dao.rollback(1)

    assert {path: (shop.root / path).read_bytes().decode() for path in BEFORE} == BEFORE
    assert "harbour" not in every_object(shop)
    replaced = shop.git("for-each-ref", "--format=%(refname)", "refs/swarm-dao/replaced")
    assert shop.git("cat-file", "--filters", f"{replaced}:{NEW}") == "harbour five"


def test_encrypted_files_that_the_work_left_alone_are_not_rolled_back(shop):
    shop.write({"src/other.txt": "work"})
    written = {path: (shop.root / path).stat().st_ino for path in BEFORE}

    shop.dao.rollback(1)

    assert not (shop.root / "src/other.txt").exists()
    assert {path: (shop.root / path).stat().st_ino for path in BEFORE} == written
