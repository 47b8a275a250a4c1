import pytest

from tests.support import forges
from tests.support.forges.clone import dao_on, section
from tests.support.forges.emulator import EmulatedGitHub, running_emulator
from tests.support.forges.hosted import Hosted
from tests.support.repo import scrubbed_environment

APIS = (forges.GitHub, forges.GitLab, forges.BitbucketCloud, forges.BitbucketDataCenter)
EMULATED = pytest.param(EmulatedGitHub, marks=pytest.mark.real_host)
# The contract tests that cannot run against the emulator, by what it lacks.
_NOT_EMULATED = {
    "reactions or GraphQL": ["a_reaction_voids"],
    "a way to change a comment's author": ["the_record_alone"],
    "bots": ["a_bot_has_no_word"],
    "a way to delete an issue": ["a_deleted_issue"],
    "redirects after a rename": ["a_renamed_repository"],
    "commit statuses": ["the_status_follows"],
    "a fork, as we set it up": ["a_request_that_a_person_opened"],
    "refusal of empty requests": ["a_branch_that_is_missing"],
    "refusal of wrong tokens, and a token's own rights": ["a_refused_token", "a_token_whose_issues"],
}


def pytest_collection_modifyitems(items):
    unfit = tuple(f"test_{start}" for starts in _NOT_EMULATED.values() for start in starts)
    items[:] = [item for item in items if not ("EmulatedGitHub" in item.name and item.name.startswith(unfit))]


@pytest.fixture(autouse=True)
def no_authorities(request, home, monkeypatch):
    """The stand-ins speak plain HTTP, and loading the usual certificates for each client is slow."""
    if not request.node.get_closest_marker("real_host"):
        monkeypatch.setenv("SSL_CERT_DIR", str(home / "no-authorities"))


@pytest.fixture(scope="session")
def emulator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("emulator")
    with running_emulator(folder, scrubbed_environment(folder)) as client:
        yield client


@pytest.fixture
def serve(request):
    """Starts stand-in forges. Where the vendors' descriptions are at hand, their calls are then held against them."""
    started = []

    def start(kind):
        started.append(kind(request.getfixturevalue("emulator")) if kind is EmulatedGitHub else kind())
        return started[-1]

    try:
        folder = request.getfixturevalue("outside_data") / "forge-specs"
    except pytest.skip.Exception:
        folder = None
    yield start
    for server in started:
        server.close()
    if folder:
        from tests.support.forges.specs import validate_all

        for server in started:
            validate_all(server, folder)


@pytest.fixture(params=[*APIS, EMULATED], ids=lambda kind: kind.__name__)
def server(request, serve):
    return serve(request.param)


@pytest.fixture(
    params=[forges.GitHub, forges.GitHubEnterprise, forges.GitLab, EMULATED], ids=lambda kind: kind.__name__
)
def tracker(request, serve):
    """A forge that has issues."""
    return serve(request.param)


@pytest.fixture
def github(serve):
    return serve(forges.GitHub)


@pytest.fixture
def gitlab(serve):
    return serve(forges.GitLab)


@pytest.fixture
def hosted(repo, tmp_path, monkeypatch):
    def host(server, **config):
        monkeypatch.setenv(f"DAO_{server.name.upper()}_TOKEN", forges.TOKEN)
        monkeypatch.setenv(f"DAO_{server.name.upper()}_API_BASE", server.api_base)
        return Hosted.on(server, repo, tmp_path / "keys", **config)

    return host


@pytest.fixture
def shop(hosted, github):
    return hosted(github)


@pytest.fixture(params=APIS, ids=lambda kind: kind.__name__)
def any_shop(request, hosted, serve):
    return hosted(serve(request.param))


@pytest.fixture
def dao(server):
    return dao_on(section(server))
