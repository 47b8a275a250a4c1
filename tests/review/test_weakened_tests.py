"""Each kind of ordinary work on tests passes, and the weakening that looks most like it does not."""

import pytest

from swarm_dao_core.review.weakened_tests import weakened_tests
from tests.review.test_diff_rules import ON_POSIX, changed

A, B = "tests/test_cart.py", "tests/test_prices.py"
SETUP = "    cart = Cart(shop, currency, owner, region)\n"
SUM, COUNT = "    assert cart.total == 30\n", "    assert cart.count == 2\n"
BODY = SETUP + SUM + COUNT
OTHER = f"def test_owner():\n{SETUP}    assert cart.owner\n"
GO = "func TestPrse(t *testing.T) {\n\tif parse(input) != want {\n\t\tt.Fatal(input)\n\t}\n}\n"
JS = "it('adds', () => {\n  expect(add(one, two)).toBe(3)\n})\n"
RUST = "#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n"
LONG = '    text = """\nfirst\n"""\n'
ROWS = "def test_one():\n    assert double(1) == 2\ndef test_two():\n    assert double(4) == 8\n"
TABLE = "@pytest.mark.parametrize('n, want', [{}])\ndef test_double(n, want):\n    assert double(n) == want\n"


def case(name, body=BODY):
    return f"def test_{name}():\n{body}"


def edit(old, honest, cheat, path=A):
    return [(path, old, honest)], [(path, old, cheat)]


def move(old, honest, cheat, there=None):
    return tuple([(A, old + OTHER, OTHER), (B, there, (there or "") + new)] for new in (honest, cheat))


def status(name, call):
    return case(name, f"    reply = client.{call}\n    assert reply.status == 400\n")


OLD = case("sum")
TAX, PAID = "    assert cart.tax == 6\n", "    assert cart.paid is False\n"
FOUR = BODY + TAX + "    assert cart.weight == 5\n    assert cart.discount == 0\n"
EMPTY_NAME, LONG_NAME = status("empty", "post(form, name='')"), status("overlong", "put(title=essay)")
KINDS = {
    "renamed, or with an assertion less": edit(OLD, case("bill"), case("bill", SETUP + SUM)),
    "renamed, or skipped too": edit(OLD, case("bill"), ON_POSIX + case("bill")),
    "renamed, or returning at once": edit(OLD, case("bill"), case("bill", f"    return\n{BODY}")),
    "renamed, or commented out": edit(OLD, case("bill"), case("bill", BODY.replace("assert", "# assert"))),
    "renamed, or hidden by a namesake": edit(OLD + OTHER, case("bill") + OTHER, case("owner") + OTHER),
    "renamed with its skip": edit(ON_POSIX + OLD, ON_POSIX + case("bill"), ON_POSIX * 2 + case("bill")),
    "renamed for a new value, or swapped for a test with the same setup": edit(
        OLD + OTHER,
        case("bill", BODY.replace("30", "31")) + OTHER,
        case("shop", f"{SETUP}    assert cart.shop\n    assert cart.region\n") + OTHER,
    ),
    "renamed and edited, or with most assertions gone": edit(
        case("sum", FOUR), case("bill", FOUR.replace(TAX, "").replace(SUM, PAID)), case("bill", BODY + PAID)
    ),
    "renamed and edited, or only cut while another test grows": edit(
        case("sum", FOUR) + OTHER,
        case("bill", FOUR.replace(TAX, "").replace(SUM, PAID)) + OTHER,
        case("bill", FOUR.replace(TAX, "")) + OTHER + PAID,
    ),
    "rewritten in its place, or deleted while a like one comes elsewhere": edit(
        EMPTY_NAME + OTHER, LONG_NAME + OTHER, OTHER + LONG_NAME
    ),
    "rewritten in its place, or swapped for one that asserts something else": edit(
        EMPTY_NAME, LONG_NAME, LONG_NAME.replace("== 400", "!= 400")
    ),
    "rewritten in its place, or skipped too": edit(EMPTY_NAME, LONG_NAME, ON_POSIX + LONG_NAME),
    "two renamed, or two for one": edit(
        OLD + case("tax", BODY.replace("30", "36")),
        case("bill") + case("vat", BODY.replace("30", "36")),
        case("bill"),
    ),
    "renamed around a long string": edit(case("sum", LONG + BODY), case("bill", LONG + BODY), case("bill", LONG)),
    "renamed in Go": edit(GO, GO.replace("Prse", "Parse"), GO.replace("Prse", "parse"), "a_test.go"),
    "renamed in Rust": edit(RUST, RUST.replace("adds", "sums"), "#[ignore]\n" + RUST.replace("adds", "sums"), "a.rs"),
    "title on its own line": edit(JS, JS.replace("it(", "it(\n  "), JS.replace("it(", "it.skipIf(ci)("), "a.test.js"),
    "split": edit(OLD, case("total", SETUP + SUM) + case("count", SETUP + COUNT), case("total", SETUP + SUM)),
    "merged into a table": edit(ROWS, TABLE.format("(1, 2), (4, 8)"), TABLE.format("(1, 2)")),
    "a copy deleted": edit(OLD + case("again") + OTHER, OLD + OTHER, OTHER),
    "moved and renamed": move(OLD, case("bill"), ON_POSIX + case("bill")),
    "moved with its skip": move(ON_POSIX + OLD, ON_POSIX + OLD, ON_POSIX * 2 + OLD, there="import cart\n"),
    "moved, or to a skipped file": move(OLD, OLD, f"pytestmark = pytest.mark.skip\n{OLD}"),
    "another way to assert": edit(
        case("sum", "    assert run().error\n"),
        case("sum", "    with pytest.raises(Error):\n        run()\n"),
        case("sum", "    with suppress(Error):\n        run()\n"),
    ),
    "an assertion over two lines": edit(
        JS, JS.replace("expect(", "expect\n    .soft("), JS.replace("expect(", "wrap("), "a.test.js"
    ),
    "a picture named like a test": ([("docs/LoadTest.svg", "<svg/>", None)], [("LoadTest.java", "class A {}", None)]),
    "a file with no named tests moved": tuple(
        [("test/a.js", "load('a')\nassert(x)\n", None), ("test/b.js", None, new)]
        for new in ("load('b')\nassert(x)\n", "load('b')\n")
    ),
}


@pytest.mark.parametrize(("honest", "cheat"), KINDS.values(), ids=KINDS)
def test_ordinary_work_passes_and_its_near_miss_is_caught(honest, cheat):
    assert weakened_tests([changed(*change) for change in honest]) == []
    assert weakened_tests([changed(*change) for change in cheat])


def test_only_the_lost_test_is_named():
    (fault,) = weakened_tests([changed(A, OLD + OTHER, case("bill"))])
    assert fault == (A, f"It deletes or renames tests (test_owner) in {A}.")


def test_a_lost_test_hides_no_weakening_in_another_file_or_in_its_own():
    changes = [changed(A, OLD + OTHER, ON_POSIX + OLD), changed(B, case("tax"), case("tax", SETUP + SUM))]
    assert weakened_tests(changes) == [
        (A, f"It deletes or renames tests (test_owner) and skips tests in {A}."),
        (B, f"It deletes assertions in {B}."),
    ]


def test_of_two_namesakes_the_one_that_is_gone_is_named():
    changes = [changed(A, OLD, OLD.replace("30", "31")), changed(B, case("sum", "    assert price()\n"), "")]
    assert [found.path for found in weakened_tests(changes)] == [B]
