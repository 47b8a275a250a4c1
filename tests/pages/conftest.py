import html
import json
import re

import pytest
from markdown_it import MarkdownIt

from swarm_dao_core import Answer, ModelError, Usage
from tests.conftest import make_shop, shop  # noqa: F401
from tests.support.agents import CART, EMPTY_RAISES, SOUND, finds, proof
from tests.support.model_server import ModelServer, Reply
from tests.support.panel import PROPOSAL, SEATS, make_dao, reply

MARKUP = (
    "</title></svg><script>document.title='ran'</script><img src=x.png> \"'><b id=planted>b</b> &amp; {{ 7*7 }} "
    "[link](page.html) ![image](x.png) **bold** _slant_ ~~gone~~ a|b `<i>code</i>` `x|<u>y` @maintainer"
)
BLOCKS = f"{MARKUP}\n\n# Heading\n- item\n1. item\n---\n```\n<!-- hidden\n\n    indented\n[ref]: page.html\n==="
GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
OBJECTION = "Saved carts would lose their prices, and nothing can bring them back."


def as_html(dao, ref, kind, **options):
    text = dao.export(ref, format=kind, **options).text
    return GFM.render(text) if kind == "markdown" else re.search(r"(?s)<main>.*</main>", text)[0]


def words(markup):
    spaced = re.sub(r"<[^>]*>", " ", re.sub(r"</?code>", "`", markup))
    return " ".join(html.unescape(spaced).replace("\u200b", "").split())


def in_order(page, *parts):
    return re.search(".*".join(map(re.escape, parts)), page)


@pytest.fixture(params=["html", "markdown"])
def read(request):
    return lambda dao, ref=None, **options: words(as_html(dao, ref, request.param, **options))


def pages(dao, ref=None, **options):
    """The words of both formats, for a test whose set-up is too slow to do twice."""
    return [words(as_html(dao, ref, kind, **options)) for kind in ("html", "markdown")]


@pytest.fixture
def held():
    dao = make_dao({"critic": reply("against", 9, OBJECTION)})
    dao.decide(**PROPOSAL)
    return dao


@pytest.fixture
def proved(shop, monkeypatch):  # noqa: F811
    """Approved on a condition, built by hand, and then blocked by a proved finding. Every call has a price."""
    said = {
        "# Your role: tracer": finds(proof=proof())["say"],
        "# Your role: ": SOUND,
        "# Your seat: Critic": json.dumps(json.loads(reply()) | {"conditions": ["Prices stay in cents"]}),
        "": reply(),
    }

    def model(request):
        return Reply(next(text for cue, text in said.items() if cue in request.text), usage={"cost": 0.05})

    shop.commit()
    with ModelServer(model) as server:
        monkeypatch.setenv("OPENROUTER_BASE_URL", server.url)
        fields = {"title": "Total a cart in one pass", "description": "Large carts are slow to total."}
        fields |= {"acceptance_criteria": ["The total of [1, 2] is 3"], "affected_paths": ["src/shop/**"]}
        shop.dao.decide(**PROPOSAL | fields, model="openrouter/scripted")
        shop.git("switch", "-qc", "work")
        shop.write({CART: EMPTY_RAISES})
        shop.dao.review(1, model="openrouter/scripted", checks=["true"])
    return shop


@pytest.fixture
def contested():
    """Approved 9 to 3 of 15, with one seat abstaining and one absent."""
    usage = Usage(input_tokens=1000, output_tokens=100, cost=0.01)
    said = dict.fromkeys(SEATS, reply()) | {
        "critic": reply("against", 6, "The contrast is too low."),
        "researcher": reply("abstain"),
    }
    dao = make_dao(
        {seat: Answer(text, usage) for seat, text in said.items()} | {"spec-writer": ModelError("No reply.")}
    )
    dao.decide(**PROPOSAL)
    return dao


@pytest.fixture
def marked_up(shop):  # noqa: F811
    """A shipped proposal with markup in every text that a person, a seat or an agent wrote."""
    dao, cart = shop.dao, "src/shop/cart.py"
    lists = {name: [MARKUP] for name in ("acceptance_criteria", "success_metrics", "rollback_conditions")}
    fields = {"title": MARKUP, "description": BLOCKS, "context": BLOCKS, "affected_paths": ["src/shop/**"], **lists}
    dao.propose(type="bug-fix", **fields)
    dao.vote(1, position="abstain", reasoning=BLOCKS, voter="<b id=planted>*voter*")
    votes = {
        seat: reply("against" if seat == "delivery" else "for", 2, BLOCKS) for seat in SEATS if seat != "researcher"
    }
    answers = [{"agentId": seat, "content": text} for seat, text in votes.items()]
    dao.record(1, [*answers, {"agentId": "researcher", "content": "", "error": MARKUP}])
    finding = {"severity": "low", "path": MARKUP[:60], "description": MARKUP, "quote": BLOCKS}
    finding["proof"] = {"path": "../<b id=planted>", "content": f"{BLOCKS}\n````\n~~~\n{MARKUP}", "command": MARKUP}
    broken, sound = (
        {"write": {cart: f"def total(p):\n    return {body}\n"}, "say": MARKUP} for body in ("0", "sum(p)")
    )
    script = {
        "one": [broken, sound],
        "two": {"write": {"src/shop/<b id=planted>.py": ""}},
        "verifier": {"met": True, "evidence": MARKUP},
        "auditor": {"say": json.dumps({"findings": [finding]})},
    }
    tasks = [{"id": "one", "title": MARKUP}, {"id": "two", "title": MARKUP, "dependsOn": ["one"]}]
    assert shop.ship(script, reviewed=True, tasks=tasks)["status"] == "shipped"
    return shop
