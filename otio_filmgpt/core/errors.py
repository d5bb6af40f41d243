"""Errors whose message is written for the user."""

INTERRUPTED = 130  # the exit status after Ctrl-C


class FilmGPTError(Exception):
    """Something that the user can mend. Interfaces show the message without a traceback."""


class MediaError(FilmGPTError):
    """One media file cannot be used. Jobs name it and go on with the rest."""


def damaged_near(near_s: float) -> str:
    return f"is damaged near {near_s:.1f} s"


class PictureError(MediaError):
    """FFmpeg reported a bad picture. With threads, the one at fault may be a little before `near_s`."""

    def __init__(self, near_s: float) -> None:
        super().__init__(damaged_near(near_s))
        self.near_s = near_s
