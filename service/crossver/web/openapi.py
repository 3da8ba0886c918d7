"""Builds the OpenAPI document from the same types that the routes read and write."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any, get_type_hints

import msgspec
from flask import Blueprint, Response, jsonify

from crossver.app.queries.parameters import PARAMETERS
from crossver.app.queries.questions import Question
from crossver.render.formats import FORMATS
from crossver.render.json import shapes
from crossver.web.api import MEDIA_TYPES, PREFIX, WRITES, Write, parameters_of
from crossver.web.errors import CODES

description = Blueprint("description", __name__)

_Json = dict[str, Any]
_Schemas = Mapping[object, _Json]


@description.get(f"{PREFIX}/openapi.json")
def document() -> Response:
    return jsonify(openapi_document())


@cache
def openapi_document() -> _Json:
    answers = [
        _return_type(handler)
        for handler in (*(formats.document for formats in FORMATS.values()), *(w.handler for w in WRITES))
    ]
    types = list(dict.fromkeys([shapes.Error, *answers, *filter(None, (write.body for write in WRITES))]))
    references, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schemas: _Schemas = dict(zip(types, references, strict=True))
    paths: dict[str, _Json] = {f"{PREFIX}/{kind.PATH}": {"get": _read_operation(kind, schemas)} for kind in FORMATS}
    for write in WRITES:
        paths.setdefault(f"{PREFIX}/{write.path}", {})["post"] = _write_operation(write, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "crossver", "version": version("crossver")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _read_operation(kind: type[Question[object]], schemas: _Schemas) -> _Json:
    formats = FORMATS[kind]
    content = _content(schemas[_return_type(formats.document)])
    content |= {MEDIA_TYPES[format]: {"schema": {"type": "string"}} for format in formats.names if format != "json"}
    headers = {
        "ETag": {"schema": {"type": "string"}},
        "Crossver-Exit-Code": {"description": "The matching command's exit code.", "schema": {"type": "integer"}},
    }
    parameters = _parameters(kind.PATH, parameters_of(kind))
    for parameter in parameters:
        if parameter["name"] == "format":
            parameter["schema"] = {**parameter["schema"], "enum": formats.names}
    return {
        "operationId": kind.__name__,
        "summary": kind.__doc__,
        "security": [{}, {"token": []}],
        "parameters": parameters,
        "responses": {
            "200": {"description": "The answer.", "headers": headers, "content": content},
            "304": {"description": "The answer still has the ETag given in If-None-Match."},
            **_error_responses(schemas, 400, 401, 404, 503),
        },
    }


def _write_operation(write: Write, schemas: _Schemas) -> _Json:
    return {
        "operationId": write.handler.__name__,
        "summary": write.handler.__doc__,
        "security": [{"token": []}],
        "parameters": _parameters(write.path, dict.fromkeys(re.findall(r"\{(\w+)\}", write.path), True)),
        **({"requestBody": {"required": True, "content": _content(schemas[write.body])}} if write.body else {}),
        "responses": {
            str(write.status): {"description": "Done.", "content": _content(schemas[_return_type(write.handler)])},
            **_error_responses(schemas, 400, 401, 403, 404, 413, 429, 503),
        },
    }


def _parameters(path: str, names: Mapping[str, bool]) -> list[_Json]:
    return [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in path else "query",
            "required": required,
            "description": PARAMETERS[name].about,
            "schema": PARAMETERS[name].schema,
        }
        for name, required in names.items()
    ]


def _error_responses(schemas: _Schemas, *statuses: int) -> _Json:
    return {str(each): {"description": CODES[each], "content": _content(schemas[shapes.Error])} for each in statuses}


def _content(schema: _Json) -> _Json:
    return {MEDIA_TYPES["json"]: {"schema": schema}}


def _return_type(function: object) -> Any:
    return get_type_hints(function)["return"]
