"""Errors whose message is all that the user needs."""


class InputError(ValueError):
    """A name, a setting or a file that cannot be used."""


class DataUnavailableError(InputError):
    """A data set that is neither on disk nor downloadable. A damaged one is an `InputError`."""
