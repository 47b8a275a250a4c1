"""dashboard."""

from swarm_dao_cli.commands.session import Json, open_session
from swarm_dao_cli.display.console import next_lines, paint, print_json, say, table, wrapped
from swarm_dao_core.operations.record import dashboard
from swarm_dao_core.record.health import MEASURE_NAMES

from .list_show import count_line, name_damage, proposal_table

_SPARKS, _BAR = "▁▂▃▄▅▆▇█", 20


def dashboard_command(as_json: Json = False) -> None:
    """Show the health score and its trend, each seat's dissent and absence, and what is live.

    It shows how the DAO has fared, where `status` and `inbox` show what waits.
    """
    board = dashboard.dashboard(open_session())
    if as_json:
        print_json(board)
        return
    say(count_line(board), "", *wrapped("", dashboard.health_line(board), 0))
    if board["proposals"]:
        say(*(_bar(MEASURE_NAMES[name], value) for name, value in board["health"]["metrics"].items()))
    if len(points := board["trend"]) > 1:
        sparks = "".join(_SPARKS[point["score"] * len(_SPARKS) // 101] for point in points)
        say(f"  {'By week':<20}{sparks} from {points[0]['week']}")
    if board["seats"]:
        header, *rows = dashboard.seat_rows(board)
        say("", *table(header, rows))
    if board["live"]:
        say(
            "",
            paint(f"Newest live proposals ({board['held']:,} held in all)", bold=True),
            *proposal_table(board["live"]),
        )
    name_damage(board["damaged"])
    say(*next_lines(board["nextStep"]))


def _bar(label: str, value: float) -> str:
    filled = round(value * _BAR / 100)
    return f"  {label:<20}{'█' * filled}{paint('░' * (_BAR - filled), dim=True)} {value:3.0f}"
