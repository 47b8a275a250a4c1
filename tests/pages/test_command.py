"""`swarm-dao export`, through the real process."""

from pathlib import Path

import pytest

from swarm_dao_cli import open_dao
from tests.support.panel import reply


def test_the_options_choose_the_page_its_format_and_its_place(repo, tmp_path):
    repo.record(repo.propose())
    repo.commit()

    default = Path(repo.run("export", 1).stdout.strip())

    assert default == repo.root / ".dao/local/reports/proposal-1.html"
    assert default.read_text().startswith("<!doctype html>")
    assert repo.run("export", 1, "-m", "-o", "-").stdout.startswith("# Approved: Add a dark theme")
    assert repo.json("export", "-o", tmp_path / "new/All.MD")["format"] == "markdown"
    assert (tmp_path / "new/All.MD").read_text().startswith("# Swarm DAO: 1 proposal")
    assert repo.json("export", "--html", "-o", tmp_path) == {"format": "html", "path": str(tmp_path / "dao.html")}
    assert repo.git("status", "--porcelain") == ""


def test_refusals_name_the_cause(repo):
    repo.propose()
    for args, cause in (
        (["7"], 'no run or proposal "7"'),
        (["--run", "last"], "no run in this clone"),
        (["--format", "pdf"], 'Unknown format "pdf"'),
        (["--html", "-m"], "Several formats"),
        (["1", "--format", "state"], "whole record"),
        (["-o", "README.md/page.html"], "README.md"),
    ):
        assert cause in repo.run("export", *args, code=1).stderr


def test_a_damaged_proposal_shows_its_fault_and_no_verdict(repo):
    damaged = repo.record(repo.propose())
    repo.propose(title="Still sound")
    last = max((repo.root / ".dao/log" / damaged["uid"]).iterdir())
    last.write_text("{}")

    own, whole = (repo.run("export", *ref, "-o", "-") for ref in ([1], []))

    for done in (own, whole):
        assert "Damaged" in done.stdout
        assert last.name in done.stdout
        assert last.name in done.stderr
        assert "Approved" not in done.stdout
    assert "Still sound" in whole.stdout


def test_keys_and_this_machines_folders_stay_out(repo, home):
    token, own = "ghp_" + "a1B2" * 9, "correct-horse-battery"
    pem = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEowIBAAKCAQEA\n-----END RSA PRIVATE KEY-----"
    said = f"It logs {token} in {repo.root}/src/theme.py.\nSee {home}/notes, {own} and\n{pem}\nThat is all."
    repo.propose()
    repo.run("vote", 1, "--position", "against", "--reasoning", f"{'so ' * 46}{token}")  # cut short in the timeline
    repo.record(1, delivery=reply("against", 2, said))

    for kind in ("html", "markdown"):
        page = repo.run("export", 1, "--format", kind, "-o", "-", env={"SHOP_API_KEY": own}).stdout

        assert not [part for part in (token[:12], own, "MIIEow", str(repo.root), str(home)) if part in page]
        assert all(part in page for part in ("It logs", "./src/theme.py", "~/notes", "That is all."))


@pytest.mark.slow
def test_a_run_that_was_blocked_leads_its_own_page_and_is_named_on_its_proposals(shop):
    shop.approved("src/**")
    leak = {"write": {"src/shop/keys.py": f"KEY = 'ghp_{'a1B2' * 9}'\n"}}
    finding = {"say": '{"findings": [{"severity": "high", "description": "Anyone can set the price."}]}'}
    run = shop.ship({"*": [leak, {"write": {"src/shop/keys.py": "KEY = None\n"}}], "auditor": finding}, reviewed=True)

    pages = [shop.run("export", *args, "-m", "-o", "-").stdout for args in ([run["id"]], ["--session", "last"], [1])]

    assert [page.partition(":")[0] for page in pages] == ["# Blocked", "# Blocked", "# Blocked by a finding"]
    assert "**Last run:** Blocked." in pages[2]
    for page in pages:
        assert page.count("\n> Anyone can set the price.") == 1
        assert "swarm-dao resume 1" in page
        assert "a1B2" not in page
        assert str(shop.agents.folder) not in page


def test_the_longest_description_is_masked_without_stalling(repo):
    dao = open_dao(repo.root)
    dao.propose(title="Long", type="bug-fix", description="-" * 250_000)

    assert "-" * 250_000 in dao.export(1).text


def test_a_key_saved_in_the_users_settings_is_masked(repo):
    repo.run("models", "--key", "openai", stdin="plainwordsforakey\n")
    repo.record(repo.propose(), critic="VOTE: AGAINST\nIt prints plainwordsforakey.")

    page = repo.run("export", 1, "-o", "-").stdout

    assert "It prints [secret]." in page
    assert "plainwordsforakey" not in page
