from otio_filmgpt.jobs.multicam.job import Multicam

__all__ = ["Multicam"]
