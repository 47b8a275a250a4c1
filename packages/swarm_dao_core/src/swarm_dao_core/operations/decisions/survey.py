"""Looking at the repository and the record on a proposal's behalf."""

from functools import partial

from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.reports import Related
from swarm_dao_core.governance.survey import Reach, Survey, alike, key_words
from swarm_dao_core.governance.vocabulary import LIVE, Status
from swarm_dao_core.operations import landed, ledger, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.panel.repository_checks import likeliest_first
from swarm_dao_core.paths import covers, critical_reach, is_critical, overlap
from swarm_dao_core.record.rows import summarise
from swarm_dao_core.record.summary import Query, Summary, has_landed

_RECENT = 200
_GRAPH_SECONDS = 1.0  # a cold index is finished over later surveys, and the reach says so meanwhile
_SETTLED = frozenset(Status) - LIVE


def survey(dao: Context, proposal: Proposal) -> Survey:
    with dao.store.steady():
        return _survey(dao, proposal)


def _survey(dao: Context, proposal: Proposal) -> Survey:
    content = proposal.content
    scope, critical = content.affected_paths, settings.config(dao).all_critical_paths
    project_files = dao.project.files()
    files = [path for path in project_files if covers(scope, path)] if scope else []

    def sharing_scope(query: Query) -> list[Related]:
        rows = dao.store.find(query).rows if scope else []
        shared = {paths: overlap(scope, paths, files) for paths in {tuple(r["affectedPaths"]) for r in rows}}
        return list(map(_related, landed.with_landings(dao, [r for r in rows if shared[tuple(r["affectedPaths"])]])))

    words = sorted(key_words(content.title))
    named = dao.store.find(Query(frozenset(Status), title_words=words, limit=_RECENT)).rows if words else []
    live = sharing_scope(Query(LIVE, near=scope))
    precedents = [
        *[other for other in live if other.status is Status.EXECUTED][-_RECENT:],
        *sharing_scope(Query(_SETTLED, near=scope, limit=_RECENT)),
        *map(_related, landed.with_landings(dao, [row for row in named if alike(content.title, row["title"])])),
    ]
    graph = dao.project.code_graph(project_files, _GRAPH_SECONDS) if files else None
    reach = graph.reach(files, partial(is_critical, critical)) if graph else Reach()
    in_order = {proposal.uid, *content.depends_on}
    return Survey(
        content,
        project_files=project_files,
        files=files,
        critical_files=[path for path in files if is_critical(critical, path)],
        critical_reach=critical_reach(scope, critical, files),
        overlaps=[other for other in live if other.status in LIVE and other.uid not in in_order],
        dependencies=[_dependency(dao, uid) for uid in content.depends_on],
        precedents=[other for other in dict.fromkeys(reversed(precedents)) if other.uid != proposal.uid][::-1],
        commits=dao.project.recent_commits(files),
        reach=reach._replace(tests=likeliest_first(reach.tests, files)),
    )


def _related(row: Summary) -> Related:
    # Work that was vetoed or rolled back is no precedent, and is not there to build on.
    status = Status.FAILED if "undone" in row else Status.EXECUTED if has_landed(row) else Status(row["status"])
    return Related(uid=row["uid"], name=row["name"], title=row["title"], status=status)


def _dependency(dao: Context, uid: str) -> Related:
    folded = ledger.read_folder(dao, uid)
    other = folded.proposal
    if other is None or folded.history.faults:
        return Related(uid=uid, name=uid, title="")
    return _related(summarise(landed.told(dao, other)))
