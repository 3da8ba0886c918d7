"""The API's reference page. Each route has a curl command that works on this service as it is copied."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from shlex import quote as shell_quote
from typing import Any
from urllib.parse import quote, urlencode

from flask import Blueprint, render_template, request

from crossver.app.queries.questions import ListRows, ShowRehearsal
from crossver.web.context import service, store
from crossver.web.openapi import openapi_document

reference = Blueprint("reference", __name__)

_Json = Mapping[str, Any]
_AUTHORIZATION = '-H "Authorization: Bearer $CROSSVER_TOKEN"'
_ONE_OFF = {"script": "ls --garbage", "on": ["gnu"]}


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    path: str
    operation: _Json
    body: _Json
    """This is the schema of the request's body. It is empty if the route takes none."""
    example: str


@reference.get("/reference")
def page() -> str:
    return render_template("reference.html", routes=list(_routes()))


def _routes() -> Iterator[Route]:
    document, recorded = openapi_document(), _recorded_values()
    for path, methods in document["paths"].items():
        if operation := methods.get("get"):
            token = [_AUTHORIZATION] if service().policy.private else []
            # Few runs are rehearsals, so that route's example gets a placeholder.
            values = {} if path.endswith(ShowRehearsal.PATH) else recorded
            yield Route("GET", path, operation, {}, _curl(_address(path, operation, values), *token))
        if operation := methods.get("post"):
            body = _body_schema(document, operation)
            # A write gets placeholders and no real ids, so that trying an example cannot retract or cancel anything.
            fields = {name: name.upper() for name in body.get("required", ())} or _ONE_OFF
            data = f"-H 'Content-Type: application/json' -d {shell_quote(json.dumps(fields))}" if body else "-X POST"
            yield Route("POST", path, operation, body, _curl(_address(path, operation, {}), _AUTHORIZATION, data))


def _recorded_values() -> dict[str, str]:
    """Returns a value for each required parameter, from a row that this store has, if possible a divergent one."""
    values = {"q": "error", "pattern": "error"}
    rows = [row for row in ListRows().answer(store()).rows if row.answered]
    if row := max(rows, key=lambda row: row.diverges, default=None):
        oldest, newest = row.answered[0], row.answered[-1]
        event = newest.record.event
        values |= {"name": row.reproducer.id, "key": event.cell.key, "outcome": newest.outcome, "run": event.run}
        values |= {"on": newest.name, "from": oldest.name, "to": newest.name}
    return values


def _body_schema(document: _Json, operation: _Json) -> _Json:
    if "requestBody" not in operation:
        return {}
    name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
    schema: _Json = document["components"]["schemas"][name]
    return schema


def _address(path: str, operation: _Json, values: Mapping[str, str]) -> str:
    names = [parameter["name"] for parameter in operation["parameters"] if parameter["required"]]
    given = {name: values.get(name, name.upper()) for name in names}
    query = urlencode({name: value for name, value in given.items() if f"{{{name}}}" not in path}, safe="@")
    path = path.format_map({name: quote(value) for name, value in given.items()})
    return f"{request.host_url.rstrip('/')}{path}?{query}".removesuffix("?")


def _curl(address: str, *options: str) -> str:
    return " \\\n  ".join([f"curl {shell_quote(address)}", *options])
