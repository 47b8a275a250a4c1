"""The user's own secrets, which need have no shape: in variables, settings, a command line and `.env` files."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from swarm_dao_cli.host.user_settings import UserSettings, load_settings
from swarm_dao_core.errors import InputError
from swarm_dao_core.markdown import inline
from swarm_dao_core.secrets.masker import SHORTEST, Masker
from swarm_dao_core.secrets.words import looks_random, odd_pieces, placeholder_at

from .encrypted import encrypted_values
from .files import is_dotenv, secret_texts, variables_in

_SECRET_NAME = re.compile(
    r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|_PASS|_PWD|_PAT|_AUTH)$"
    r"|(?:^|_)(?:TOKEN|SECRET|PASSWORD|API_KEY)_(?!.*(?:FILE|PATH|DIR|UR[LI]|NAME|ID|ARN|TYPE|HEADER|COMMAND|ENDPOINT)$)"
)
_LONG = 16  # a shorter value that is made of words, such as `postgres`, is one that any text may well use


def users_masker(root: Path, model: str = "", *, copied: Collection[str] = ()) -> Masker:
    """A masker for a project, and the files `copied` from it. A `model` that is a command may hold a key of its own."""
    settings = UserSettings()
    with suppress(InputError):  # broken settings stop the commands that use them, and must not stop a veto
        settings = load_settings()
    encrypted = (it for it in encrypted_values(root) if not _is_commonplace(it[0]))
    values = (*encrypted, *_in_files(root, copied), *_values(settings, model))
    known = {form: kind for value, kind in values for form in _spellings(value)}
    folders = {str(folder): short for folder, short in ((root, "."), (Path.home(), "~")) if folder.name}
    return Masker(known, folders)


def _in_files(root: Path, copied: Collection[str]) -> Iterator[tuple[str, str]]:
    for name, text in secret_texts(root, copied):
        if is_dotenv(name):
            yield from ((value, f"{kind} in {name}") for value, kind in _in_variables(variables_in(text)))
        else:
            yield from ((secret.value, f"value in {name}") for secret in Masker().find(text))


def _in_variables(variables: Mapping[str, str], named: Collection[str | None] = ()) -> Iterator[tuple[str, str]]:
    for name, given in variables.items():
        value, kind = given.strip(), f"value of {name}"
        if name in named:
            yield value, kind
        elif _SECRET_NAME.search(name.upper()) and "PUBLI" not in name.upper() and not _is_commonplace(value):
            lines = [line.strip() for line in value.splitlines()]
            yield from ((line, kind) for line in lines if len(lines) == 1 or looks_random(line))
        if "@" in value and (login := re.search(r"://[^/@:]*:([^/@]+)@", value)) and not _is_commonplace(login[1]):
            yield login[1], f"password in {name}"


def _values(settings: UserSettings, model: str) -> Iterator[tuple[str, str]]:
    yield from _in_variables(os.environ, {provider.key_env for provider in settings.providers.values()})
    for service, by_origin in settings.secrets.items():
        for secret in by_origin.values():  # Bitbucket's may be USER:TOKEN
            yield from ((value, f"saved key for {service}") for value in (secret, secret.rpartition(":")[2]))
    if model:
        given_keys = re.findall(r"""(?i)(?:key|token|secret|password)[= ]["']?([^\s"';]+)""", model)
        yield from ((value, "key in a model's command") for value in given_keys)


def _is_commonplace(value: str) -> bool:
    is_a_path = value.startswith(("/", "~", ".")) and os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111 - these never raise
    is_words = len(value) < _LONG and (value.isdecimal() or not odd_pieces(value))
    return is_a_path or is_words or placeholder_at(value) is not None


def _spellings(value: str) -> set[str]:
    """As it is, in JSON, in an address, and in our Markdown."""
    if len(value) < SHORTEST:
        return set()
    return {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace"), inline(value)}
