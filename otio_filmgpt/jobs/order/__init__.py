from otio_filmgpt.jobs.order.job import Order

__all__ = ["Order"]
