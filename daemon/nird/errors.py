"""Errors whose message is meant for the user: it names the cause and the remedy."""


class NirdError(Exception):
    code = "bad_input"

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class NotFound(NirdError):
    code = "not_found"


class Refused(NirdError):
    """The request is sound, but someone must first put the bench in order."""

    code = "refused"


class Unavailable(NirdError):
    """An instrument or the storage has failed. The same request may work later."""

    code = "unavailable"
