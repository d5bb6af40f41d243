"""What all of Resolve's objects have in common."""

import uuid
from fractions import Fraction

SINCE = {
    "SetSelectedClip": (19, 0, 2),
    "GetSourceStartTime": (19, 0, 2),
    "GetSelectedClips": (19, 0, 2),
    "GetSourceStartFrame": (19, 0, 2),
    "GetMarkInOut": (19, 1, 0),
    "GetTranscription": (21, 1, 0),
    "SetSpeed": (21, 1, 0),
    "SetFades": (21, 1, 0),
    "SetProperties": (21, 1, 0),
    "AddTransition": (21, 1, 0),
    "SetSourceAudioChannelMapping": (21, 1, 0),
}


class Remote:
    """Capitalised names are the API. The rest are for tests."""

    def __init__(self, app):
        self.app, self.id = app, uuid.uuid4().hex

    def __getattribute__(self, name):
        if not name[0].isupper():
            return object.__getattribute__(self, name)
        if name not in dir(self):
            return None  # so `hasattr` is always true, and a call raises TypeError
        if self.app.advertising or name in self.app.refused:
            return lambda *_: None
        return object.__getattribute__(self, name)

    def __dir__(self):
        return [
            name for name in dir(type(self)) if name[0].isupper() and SINCE.get(name, ()) <= self.app.version
        ]

    def GetUniqueId(self):
        return self.id


class Markable(Remote):
    def __init__(self, app):
        super().__init__(app)
        self.markers = {}

    def GetMarkers(self):
        return {float(frame): dict(marker) for frame, marker in self.markers.items()}

    def AddMarker(self, frame, color, name, note, duration, custom_data=""):
        if frame in self.markers or self.app.project.rendering or not 0 <= frame < self.length():
            return False
        self.markers[frame] = {
            "color": color,
            "name": name,
            "note": note,
            "duration": duration,
            "customData": custom_data,
        }
        return True


def exact(fps):
    """23.976 as 24000/1001."""
    fps = float(str(fps).split()[0])
    return Fraction(round(fps)) * (1 if fps == round(fps) else Fraction(1000, 1001))


def frame_of(timecode, rate):
    hours, minutes, seconds, frames = map(int, timecode.replace(";", ":").split(":"))
    skipped = sum(round(rate) // 15 for minute in range(1, 60 * hours + minutes + 1) if minute % 10)
    return round(rate) * (3600 * hours + 60 * minutes + seconds) + frames - skipped * (";" in timecode)
