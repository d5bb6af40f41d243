"""The application and its project."""

import sys

from tests.support.fake_resolve.pool import MediaPool
from tests.support.fake_resolve.remote import Remote
from tests.support.fake_resolve.windows import Editor

EDITIONS = {"studio 21": (True, (21, 1, 0)), "free 19": (False, (19, 1, 3)), "free 18": (False, (18, 6, 6))}
DISPUTED = (
    "inclusive",
    "offset_in_clip_frames",
    "rounds_offsets",
    "source_time_has_timecode",
    "exports_at_clip_rate",
    "counts_video_tracks_for_sound",
    "needs_selection",
    "moves_blocked_appends",
)


class Project(Remote):
    def __init__(self, app, fps, drop_frame):
        super().__init__(app)
        self.settings = {
            "timelineFrameRate": float(fps),
            "timelineDropFrameTimecode": str(int(drop_frame)),
            "timelineResolutionWidth": "3840",
            "timelineResolutionHeight": "2160",
        }
        self.timelines, self.current, self.rendering = [], None, False

    def GetMediaPool(self):
        return self.app.pool

    def GetSetting(self, key):
        return self.settings.get(key, "")

    def GetTimelineCount(self):
        return len(self.timelines)

    def GetTimelineByIndex(self, number):
        return self.timelines[number - 1] if number else None

    def GetCurrentTimeline(self):
        return self.current

    def SetCurrentTimeline(self, timeline):
        self.current = timeline
        return True

    def IsRenderingInProgress(self):
        return self.rendering


class ProjectManager(Remote):
    def GetCurrentProject(self):
        return self.app.project


class Resolve(Remote):
    EXPORT_NONE, EXPORT_OTIO = 0.0, 15.0

    def __init__(self, edition="studio 21", fps=25, drop_frame=False):
        super().__init__(self)
        self.studio, self.version = EDITIONS[edition]
        self.inclusive = self.version < (19,)  # whether an append counts its endFrame in
        # Reports differ on each of these too. The default is the likelier reading for the version.
        self.offset_in_clip_frames = False  # GetLeftOffset of a picture, else in the timeline's frames
        self.rounds_offsets = False  # to the nearest timeline frame, else down
        self.source_time_has_timecode = True
        self.exports_at_clip_rate = False  # a source range, else at the timeline's rate
        self.counts_video_tracks_for_sound = self.version < (20, 2, 2)
        self.needs_selection = False  # for an append, in unknown builds before 20.3.2
        self.moves_blocked_appends = False  # to the track's end, else they are dropped
        self.empty_selection = None  # or a list
        self.imports_offline = False  # the clips of an imported timeline
        self.imports_clips_again = False  # those of an imported timeline that the pool already has
        self.page = "edit"
        self.advertising = False  # the free edition's window that fails every later call
        self.refused = set()  # methods that fail
        self.slip = 0  # frames by which appends miss the source frame asked for
        self.playhead, self.python_with_av = "01:00:01:00", sys.executable
        self.editor, self.pool, self.project = Editor(), MediaPool(self), Project(self, fps, drop_frame)

    def GetProductName(self):
        return "DaVinci Resolve" + " Studio" * self.studio

    def GetVersion(self):
        return [*self.version, 7, ""]

    def GetCurrentPage(self):
        return self.page

    def OpenPage(self, page):
        self.page = page
        return True

    def GetProjectManager(self):
        return ProjectManager(self)
