"""doctor."""

from swarm_dao_cli.commands.session import Json, answer_no, open_session
from swarm_dao_cli.display.console import paint, print_json, say, wrapped
from swarm_dao_cli.doctor import examine
from swarm_dao_cli.host.places import Places

_INDENT = 21


def doctor_command(as_json: Json = False) -> None:
    """Check the settings, the record, git, enforcement, the models and each coding host, and name each fix.

    In enforce mode it runs your pre-commit hook once, on a trial commit that is never made, and each
    host's guard on a trial edit.
    """
    checks = []
    for name, found in examine(open_session(create=True), Places.around(".").root):
        checks.append({"name": name, **found._asdict()})
        if not as_json:
            label = f"{paint(f'{found.status:8}', found.status)} {name}"
            say(*wrapped(label, f"{found.detail}\n{found.fix}".strip(), _INDENT))
    failed = any(check["status"] == "failed" for check in checks)
    if as_json:
        print_json({"ok": not failed, "checks": checks})
    answer_no(when=failed)
