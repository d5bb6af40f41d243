"""The OpenTimelineIO plugin.

OTIO loads these modules for everyone who uses it, so each imports the engine only inside its functions.
"""
