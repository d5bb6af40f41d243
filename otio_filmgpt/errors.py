"""Errors whose message is written for the user."""

INTERRUPTED = 130  # the exit status after Ctrl-C


class FilmGPTError(Exception):
    """Something that the user can mend. Interfaces show the message without a traceback."""


class MediaError(FilmGPTError):
    """One media file cannot be used. Jobs name it and go on with the rest."""
