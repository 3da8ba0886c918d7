"""The settings that come from environment variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from crossver.domain.errors import InputError


@dataclass(frozen=True, slots=True)
class Settings:
    home: Path
    cache: Path
    config: Path
    config_named: bool
    """This is true if CROSSVER_CONFIG named the file, which must then exist."""
    state: Path
    """The folder in which beat keeps a copy of the last sound configuration."""
    database_url: str = field(repr=False)
    broker_url: str = field(repr=False)
    url: str = field(default="", repr=False)
    """When this is set, commands go to the service at this address and open no store."""
    token: str = field(default="", repr=False)
    private: str = ""
    hosts: str = ""
    queue_limit: str = ""
    """`private`, `hosts` and `queue_limit` are left unparsed, since only a server reads them."""
    runtime: str = ""
    """This names the sandbox to use, and is not checked here. If it is empty, the first that works is used."""
    caps: str = ""
    """This raises the caps of this machine's cells, and is not checked here."""


def read_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    def path(name: str, default: Path) -> Path:
        return Path(environ.get(name) or default).expanduser().absolute()

    home = path("CROSSVER_HOME", platformdirs.user_data_path("crossver"))
    return Settings(
        home=home,
        cache=path("CROSSVER_CACHE", platformdirs.user_cache_path("crossver")),
        config=path("CROSSVER_CONFIG", home / "crossver.toml"),
        config_named=bool(environ.get("CROSSVER_CONFIG")),
        state=path("CROSSVER_STATE", home),
        database_url=environ.get("CROSSVER_DATABASE_URL", ""),
        broker_url=environ.get("CROSSVER_BROKER_URL", ""),
        url=environ.get("CROSSVER_URL", "").strip(),
        token=environ.get("CROSSVER_TOKEN", "").strip(),
        private=environ.get("CROSSVER_PRIVATE", "").strip(),
        hosts=environ.get("CROSSVER_HOSTS", ""),
        queue_limit=environ.get("CROSSVER_QUEUE_LIMIT", "").strip(),
        runtime=environ.get("CROSSVER_RUNTIME", "").strip(),
        caps=environ.get("CROSSVER_CAPS", "").strip(),
    )


def check_token(token: str) -> None:
    if not (token.isascii() and token.isprintable()):
        raise InputError("CROSSVER_TOKEN holds a character that a header cannot carry; use letters, digits and signs")
