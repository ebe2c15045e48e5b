"""The error that stands for a fault in what the user gave us."""


class InputError(Exception):
    """A file or setting cannot be used. The message names it and the cause, in one line."""
