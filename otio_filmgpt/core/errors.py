"""Errors whose message is written for the user."""

INTERRUPTED = 130  # the exit status after Ctrl-C


class FilmGPTError(Exception):
    """Something that the user can mend. Interfaces show the message without a traceback."""


class MediaError(FilmGPTError):
    """One media file cannot be used. Jobs name it and go on with the rest."""


class PictureError(MediaError):
    """A decoder has complained. With threads, the picture at fault may be a little earlier."""

    def __init__(self, near_s: float) -> None:
        super().__init__(f"is damaged near {near_s:.1f} s")
        self.near_s = near_s
