"""The errors that a user can cause and mend."""


class AbleloopError(Exception):
    """The root of every error whose message is meant for a user."""


class InputError(AbleloopError, ValueError):
    """A file, setting or result was refused. Nothing has changed."""
