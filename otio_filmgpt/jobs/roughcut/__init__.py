from otio_filmgpt.jobs.roughcut.job import Roughcut

__all__ = ["Roughcut"]
