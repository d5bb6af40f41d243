from otio_filmgpt.jobs.assemble.job import Assemble

__all__ = ["Assemble"]
