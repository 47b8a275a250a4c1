"""Holding recorded calls against the vendors' OpenAPI descriptions."""

import json
import re
from functools import cache
from urllib.parse import quote

from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest
from openapi_schema_validator import OAS30Validator
from werkzeug.datastructures import ImmutableMultiDict

# The descriptions that we have leave these out.
_UNDESCRIBED = r"^(/api/latest/.*/comments/\d+|/api/v4/.*/notes(/\d+)?|/api/v4/users/\d+|(/api/v4)?/user|.*/graphql)$"
_HOST = "http://forge.invalid"
_passed = set()


@cache
def _load(path):
    spec = json.loads(path.read_text())
    spec["servers"] = [{"url": _HOST}]
    for operations in spec["paths"].values():
        for operation in operations.values():
            if isinstance(operation, dict):
                operation.pop("security", None)
    spec.pop("security", None)
    return spec, OpenAPI.from_dict(spec, config=Config(spec_validator_cls=None))


def _fields(spec, schema):
    while "$ref" in schema:
        _, _, group, name = schema["$ref"].split("/")
        schema = spec["components"][group][name]
    parts = [*schema.get("allOf", ()), *schema.get("oneOf", ())]
    parts += [media["schema"] for media in schema.get("content", {}).values()]
    return {*schema.get("properties", ()), *(name for part in parts for name in _fields(spec, part))}


def validate_all(server, folder):
    """Each call, except those that differ from one that passed only in their numbers and free text."""
    for call in server.calls:
        body = {
            key: "" if key in {"body", "description", "title"} else value for key, value in (call.body or {}).items()
        }
        shape = re.sub(r"[0-9a-f]{12,}|\d+", "0", repr((server.spec, call.method, call.path, call.pairs, body)))
        if shape not in _passed:
            validate(server, call, folder)
            _passed.add(shape)


def validate(server, call, folder):
    spec, api = _load(folder / server.spec)
    kept = {"gitlab.json": "/api/v4", "bitbucket-datacenter-9.4.json": "/api/latest"}.get(server.spec, "")
    path = kept + call.path.removeprefix(server.prefix)
    if path.startswith("/repositories/7") or re.search(_UNDESCRIBED, path):
        return
    # A validator matches a branch's name only with its slashes encoded.
    path = re.sub(r"(?<=/git/ref/).*|(?<=/refs/branches/).*", lambda name: quote(name[0], safe="%"), path)
    if path.endswith("/builds"):  # its media type is given as */*, which the validator does not read as JSON
        OAS30Validator(spec["components"]["schemas"]["RestBuildStatusSetRequest"]).validate(call.body)
        return
    data = None if call.body is None else json.dumps(call.body).encode()
    api.validate_request(MockRequest(_HOST, call.method, path, args=ImmutableMultiDict(call.pairs), data=data))
    # The validator lets an unknown field pass, and a misspelt one would do nothing.
    template = next(name for name in spec["paths"] if re.fullmatch(re.sub(r"\{.*?\}", "[^/]+", name), path))
    if known := _fields(spec, spec["paths"][template][call.method.lower()].get("requestBody", {})):
        known |= {"description"} if "/pullrequests" in path else set()  # named in the prose, and not the schema
        assert set(call.body) <= known, f"{call.method} {template} has no {set(call.body) - known}"
