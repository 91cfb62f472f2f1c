"""One exception for each exit status of the command."""


class KernelError(AssertionError):
    """A kernel is wrong or too slow, where the caller asked that it be neither. Status 1."""


class RequestError(ValueError):
    """The request is wrong: an option, an array, or source that does not build. Status 2."""


class InternalError(RuntimeError):
    """A fault of tiksim's own. Status 3."""
