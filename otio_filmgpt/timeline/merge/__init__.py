"""Adding an edit to a copy of someone's timeline: after it, in its gaps, or above it."""

from otio_filmgpt.timeline.merge.append import continued
from otio_filmgpt.timeline.merge.layers import layered
from otio_filmgpt.timeline.merge.overlay import overlaid

__all__ = ["continued", "layered", "overlaid"]
