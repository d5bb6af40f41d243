from otio_filmgpt.jobs.trim.job import Trim

__all__ = ["Trim"]
