"""The failures that crossver explains to its user. Each message names the thing, the cause and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches

from crossver.domain.text.quoting import printable, quoted


class CrossverError(Exception):
    """A failure of crossver or of its machine, and the base class of the others."""

    def __init__(self, message: str = "", *, on_pages: str = "") -> None:
        """The pages show `on_pages`, if given, in place of a message whose next step is an option or a command."""
        super().__init__(message)
        self.on_pages = on_pages or message


class InputError(CrossverError):
    """The user gave a wrong argument or an invalid file."""

    def __init__(self, message: str = "", *, on_pages: str = "", parameter: str | None = None) -> None:
        """`parameter` names a question's parameter whose value is well formed, but was refused all the same."""
        super().__init__(message, on_pages=on_pages)
        self.parameter = parameter


class UnknownNameError(InputError):
    """The user named something that does not exist."""


class MissingFileError(InputError):
    """A file that was to be read is not there."""


class BusyError(CrossverError):
    """The service takes no more work now, but may later."""


class RemoteError(CrossverError):
    """The service that CROSSVER_URL names gave no answer."""


class BuildError(CrossverError):
    """An image could not be built."""


class RegistryError(CrossverError):
    """conda-forge or PyPI gave no answer."""


class SandboxError(CrossverError):
    """An attempt to measure a cell gave no result, and its script was not the cause."""


class StarvedError(SandboxError):
    """A time limit ran out while the host kept the cell from running."""

    def __init__(self, message: str, lost_seconds: float) -> None:
        super().__init__(message)
        self.lost_seconds = lost_seconds


class StoreError(CrossverError):
    """The store cannot be used."""


class StoreUnavailableError(StoreError):
    """The store cannot be used now, but may be later."""


class ReadOnlyStoreError(StoreError):
    """The store can be read, but not written."""

    def __init__(self, place: str, cause: str) -> None:
        # The place and the cause may name hosts and accounts, so the pages leave them out.
        super().__init__(
            f"the store at {place} can only be read: {cause}",
            on_pages="this service can only read its store, so nothing was done; its log says why",
        )
        self.cause = cause


class DamagedStoreError(StoreError):
    """The database's file is cut short or corrupt."""


class BrokerError(CrossverError):
    """Workers cannot be woken now."""


class StoppedError(CrossverError):
    """Work was told to stop before it ended."""


def not_a_pattern(pattern: str, error: Exception) -> str:
    return (
        f"{quoted(pattern)} is not a regular expression ({printable(str(error))}); "
        "put a backslash before a sign that is meant literally"
    )


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Suggests the closest known word, as the end of a message. It is empty if no word is close."""
    close = get_close_matches(word, sorted(known), n=1)
    return f'; did you mean "{close[0]}"?' if close else ""
