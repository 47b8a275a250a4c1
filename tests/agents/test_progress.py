"""Progress, where there is no terminal."""

from swarm_dao_cli.display.progress import ProgressBoard
from swarm_dao_core.ports import Progress


def test_a_long_failure_that_seats_share_is_said_once(capsys):
    board, error = ProgressBoard(), "Sign in first. " * 8
    for subject, detail in (("drafter", f"It goes ahead. {error}"), ("critic", error), ("delivery", "No answer. " * 9)):
        board.show(Progress(subject, "failed", detail))

    said = [line.split(" (")[0] for line in capsys.readouterr().err.splitlines()]

    assert said[0].endswith("Sign in first.")
    assert said[1] == "critic: failed as drafter did"
    assert said[2].startswith("delivery: No answer.")
