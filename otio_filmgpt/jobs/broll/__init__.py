from otio_filmgpt.jobs.broll.job import Broll

__all__ = ["Broll"]
