"""Failures that the user can cure. Each message names the cause and the cure."""


class FactionGraphError(Exception):
    """Base of every expected failure; the command line prints it without a traceback."""


class InputError(FactionGraphError, ValueError):
    """A file, table or setting cannot be used as given."""


class TooLittleData(InputError):
    """The data lacks what a method needs."""


class NotConverged(FactionGraphError):
    """A solver did not reach its answer, so there is none."""


class NotFound(InputError):
    """Nobody in the graph has that name."""


class DatabaseError(FactionGraphError):
    """The database cannot be reached or started, or refused a request."""


class ClusterError(FactionGraphError):
    """The Dask cluster cannot be reached, or cannot do the work."""


class MissingKey(FactionGraphError):
    """The graph has pseudonyms or erasures, and their key is not at hand."""


class DownloadError(FactionGraphError):
    """A program or model could not be fetched whole."""


def require_choice(what: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"The {what} must be one of {', '.join(choices)}; not {value!r}.")
