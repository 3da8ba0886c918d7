"""Makes the addresses that pages link to. They carry the request's filters, but never a value that was refused."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

from flask import g, request, url_for

from crossver.app.queries.parameters import PARAMETERS, read_value
from crossver.domain.errors import CrossverError
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.selectors import Selector
from crossver.web.context import service


def accepted_args() -> dict[str, list[str]]:
    """Returns the query's parameters as they were typed, without those that are blank or refused."""
    if "accepted_args" not in g:
        g.accepted_args = {name: texts for name, texts in request.args.lists() if _is_accepted(name, texts)}
    return {name: texts for name, texts in g.accepted_args.items() if name != g.get("refused_parameter")}


def _is_accepted(name: str, texts: list[str]) -> bool:
    if name not in PARAMETERS:
        return any(texts)
    try:
        value = read_value(name, {name: texts})
        values = value if isinstance(value, tuple) else [value]
        for subject in [value] if name == "subject" and value else {v.name for v in values if isinstance(v, Selector)}:
            service().check_name(subject)
    except CrossverError:  # The page that says that the store is down has links too.
        return False
    return value is not None


def typed_as_of() -> str | None:
    return next((text for text in reversed(accepted_args().get("as_of", ())) if text.strip()), None)


def looking_back() -> datetime | None:
    """Returns the time that the reader asked to look back to, if there is one."""
    when: datetime | None = read_value("as_of", accepted_args())
    return when


def link(endpoint: str, **values: Any) -> str:
    """Returns a page's address, keeping this request's `as_of` so that a reader stays at the same point in time."""
    return url_for(endpoint, **{"as_of": typed_as_of(), **values})


def reproducer_link(reproducer: Reproducer, endpoint: str = "pages.reproducer", **values: Any) -> str:
    """Returns an address of a reproducer, narrowed to the versions and the rows that this page is narrowed to."""
    if "selectors" not in g:
        g.selectors = read_value("on", accepted_args()) or ()
    selectors: Iterable[Selector] = g.selectors
    on = [selector.text for selector in selectors if selector.subject == reproducer.script.subject]
    # `param` has a meaning only on the pages of one reproducer.
    params = accepted_args().get("param") if "name" in (request.view_args or {}) else None
    return link(endpoint, **{"name": reproducer.id, "on": on, "param": params, **values})


def with_args(**changed: Any) -> str:
    """Returns this page's address with some parameters changed. An empty value removes a parameter."""
    given = {name: value for name, value in (accepted_args() | changed).items() if value}
    return f"{quote('/' + request.path.lstrip('/'))}?{urlencode(given, doseq=True)}".removesuffix("?")
