"""Filling in the templates. Every text is masked first, and then escaped for its format."""

import base64
import hashlib
import re
from collections.abc import Callable
from functools import cache

from jinja2 import Environment, PackageLoader, select_autoescape
from markupsafe import Markup

from swarm_dao_core.markdown import CODE_SPAN, fenced, inert, literal, literal_quote
from swarm_dao_core.secrets.masker import each_text
from swarm_dao_core.shipping.budget import duration
from swarm_dao_core.text import count, dollars, printable

from .drawing import View

_CUT_WORD = re.compile(r"(?<![\w+=-])[\w+=-]{12,}…")  # perhaps the start of a key that no shape gives away


def render(template: str, view: View, mask: Callable[[str], str]) -> str:
    """`mask` takes out secrets and folders."""

    @cache
    def clean(text: str) -> str:
        return _CUT_WORD.sub("…", printable(mask(text)))

    return _environment().get_template(template).render(each_text(view, clean))


@cache
def _environment() -> Environment:
    loader = PackageLoader(__package__)
    templates = Environment(loader=loader, autoescape=select_autoescape(), trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {
        "prose": _prose,
        "text": literal,
        "quoted": literal_quote,
        "fenced": lambda text: inert(fenced(text.splitlines())),
        "dollars": _dollars,
        "number": _number,
    }
    templates.filters |= {"duration": duration, "counted": count, "fingerprint": _fingerprint}
    templates.globals["asset"] = lambda name: Markup(loader.get_source(templates, name)[0])  # noqa: S704 - our own file
    return templates


def _prose(text: str) -> Markup:
    """HTML in which only `code` is anything but text."""
    parts = CODE_SPAN.split(text)
    return Markup().join(Markup("<code>{}</code>").format(p) if odd % 2 else p for odd, p in enumerate(parts))


def _dollars(cost: float | None) -> str:
    return dollars(cost, 4 if cost and 0 < cost < 0.1 else 2)  # noqa: PLR2004


def _number(value: float | None) -> str:
    return "unknown" if value is None else f"{value:,}".removesuffix(".0")


def _fingerprint(source: str) -> Markup:
    """How a Content-Security-Policy names the one style or script that it allows."""
    return Markup("'sha256-{}'").format(base64.b64encode(hashlib.sha256(source.encode()).digest()).decode())
