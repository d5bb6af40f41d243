"""What the event says about which camera to show and when to cut. Merit is in nats, and 0 is the best."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ, bridged
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.options import MulticamOptions
from otio_filmgpt.jobs.multicam.soundscape import Soundscape, distance, smoothed
from otio_filmgpt.jobs.multicam.voices import find_voices

# Nats for each second of showing the wide camera, by how often the user wants it.
_WIDE_IN_TALK = {"off": 7.0, "low": 1.8, "medium": 1.2, "high": 0.7}
_WIDE_OTHERWISE = {"off": 7.0, "low": 0.7, "medium": 0.25, "high": 0.0}

_SILENCE_S = 2.5
_CROSSTALK_S = 1.0
_SETTLED_S = 5.0  # a glance this near either end of a turn would look like a late cut or an early one
_STILL_DB, _SOLO_DB = 0.3, 2.5
_WIDE_SIZE = 3.0  # medium close-up: nothing tighter shows a whole event
_INTRO_S = 1.5
_READING_S = 5.0  # for which a slide is new
_NEW_SLIDE_ACTION = 0.1  # above what is usual, such as a speaker inset in a corner
_LEAD_S = 0.15  # a cut to the next speaker is best this long before their first word


class Evidence:
    """Arrays have a column for each frame of the timeline."""

    def __init__(self, event: Event, sound: Soundscape, options: MulticamOptions) -> None:
        self._event, self._sound, self._options = event, sound, options
        self._nats = event.rig.collection.model.description.weights.switching
        self._rate, self._voices = float(event.rate), find_voices(sound)
        self._ticks = (np.arange(event.frames) / self._rate * TICK_HZ).astype(int)
        # [cameras, microphones]
        self._shows = np.array([[c in shown for shown in sound.shown_by] for c in event.rig.cameras], bool)
        self._graphics = self._usable_graphics()
        # [cameras] that are feeds of slides or a screen. Whatever sound one carries, it shows no speaker.
        self._is_screen = 2 * self._graphics.sum(axis=1) > event.usable.sum(axis=1)
        self._shows[self._is_screen] = False
        self._music = {"auto": sound.has_beat}.get(
            options.content, np.full(sound.ticks, options.content == "music")
        )
        self.music = self._music[self._ticks]
        # The word finder listens for pitch, which a whisper lacks.
        self._in_word = sound.in_word | self._voices.turns.any(axis=0) & (sound.loudness_db > -15)
        self._voiced = ~self.music & (self._in_word.any() or options.content == "speech")
        self._turns = self._voices.turns & ~self._music & (options.follow != "picture")

    @cached_property
    def speakers(self) -> NDArray[np.bool_]:
        """[microphones] whose owner speaks.

        Only times when the most are recording count, since any microphone leads while a nearer one is off.
        """
        recording = np.isfinite(self._sound.level_db)
        fullest = recording.sum(axis=0) == recording.sum(axis=0).max()
        turns = self._turns[:, fullest] if self._turns[:, fullest].any() else self._turns
        return np.asarray(turns.any(axis=1))

    @cached_property
    def follows_voices(self) -> bool:
        return bool((self._shows & self.speakers).any())

    @property
    def is_talk(self) -> bool:
        return bool(self._voiced.mean() > 0.5)

    def floor_left_s(self) -> NDArray[np.float64]:
        """[frames]: how long it is until someone else speaks, counted from a moment later."""
        spoken = np.flatnonzero(self._turns.any(axis=0))
        changes = spoken[1:][np.diff(self._turns[:, spoken], axis=1).any(axis=0)]
        following = np.append(changes, np.inf)[np.searchsorted(changes, self._ticks + TICK_HZ)]
        return (following - self._ticks) / TICK_HZ

    def detect_wide(self) -> int | None:
        """Of the cameras that are nobody's close-up, the one that frames widest, if one stands out."""
        cameras = self._event.rig.cameras
        given = np.array([any(camera in mic.cameras for mic in self._event.rig.mics) for camera in cameras])
        spoken = np.maximum(self._turns.sum(), 1)
        owned = given | (self._shows @ (self._turns.sum(axis=1) * self.speakers) > 0.03 * spoken)
        breadth = np.zeros(len(cameras))
        sizes, codes = self._feature("size")
        if sizes:
            sized = self._event.usable & (codes >= 0) & (codes < len(sizes) - 1)  # the last is "no size"
            breadth = (codes * sized).sum(axis=1) / np.maximum(sized.sum(axis=1), 1)
        free = np.flatnonzero(~owned & ~self._is_screen)
        if not len(free):
            return None
        widest = int(free[breadth[free].argmax()])
        # Sound alone can tell only where several people have cameras of their own, or were given them.
        if len(free) == 1 and self._is_screen.any() and not owned.any():
            return None  # the only camera beside the slides is on the speaker
        if given.any() or owned.sum() > 1 or len(free) == 1:
            return widest
        return widest if breadth[widest] >= max(np.sort(breadth[free])[-2] + 0.5, _WIDE_SIZE) else None

    def watched(self, wide: int | None) -> NDArray[np.bool_]:
        """[cameras, frames] whose movement counts. The wide camera shows everyone, so its never does."""
        is_close = (np.arange(len(self._event.rig.cameras)) != wide)[:, None] & ~self._is_screen[:, None]
        return is_close & ~(~self.music & self.follows_voices) & (self._options.follow != "sound")

    def watched_closely(self, wide: int | None) -> NDArray[np.bool_]:
        """[cameras, frames] that must be decoded in full, since glances would miss what matters.

        That is lips, a change of slide, and under `follow: picture` all movement.
        """
        closely = self.watched(wide) & (self._voiced | (self._options.follow == "picture"))
        return np.asarray(closely | self._is_screen[:, None])

    def terms(self, wide: int | None, intro_frames: int) -> dict[str, NDArray[np.float32]]:
        """Named merits [cameras, frames] of showing each camera for one frame."""
        event, options = self._event, self._options
        talk = ~self.music & self.follows_voices
        is_wide = (np.arange(len(event.rig.cameras)) == wide)[:, None]
        silent = self._silences() & ~self.music
        speaker, crosstalk = self._speaker(is_wide[:, 0])
        is_screen = self._is_screen[:, None]
        moving = np.where(self._voiced, self._nats.not_talking, self._nats.not_moving)
        costs = {
            "speaker": speaker * talk * ~is_screen,
            "playing": self._nats.not_playing
            * self._behind(self._playing(), is_wide | is_screen)
            * self.music,
            "movement": moving * self._behind(self._movement(), is_wide | is_screen) * self.watched(wide),
            # Only where all are faulty does a faulty camera get this far. The least bad is then shown.
            "usable": np.clip(-event.by_frame(event.rig.collection.usable), 0, 8) * ~event.usable,
        }
        opening = max(intro_frames, round(_INTRO_S * self._rate))
        if wide is not None:
            wanted = silent & options.wide_on_silence | crosstalk & talk & options.wide_on_crosstalk
            if options.wide_on_intro:
                # A wide camera that starts late cannot open the cut, nor one that stops early close it.
                wanted[:opening] |= event.usable[wide, 0]
                wanted[-opening:] |= event.usable[wide, -1]
            wanted &= event.usable[wide]
            usual = np.where(
                talk, _WIDE_IN_TALK[options.wide_frequency], _WIDE_OTHERWISE[options.wide_frequency]
            )
            costs = {name: cost * ~(wanted & (name != "usable")) for name, cost in costs.items()}
            costs["wide"] = np.where(is_wide, usual * ~wanted, self._nats.wants_wide * wanted)
        if is_screen.any():
            new = self._new_slides(opening)
            costs = {name: cost * ~(new.any(axis=0) & (name != "usable")) for name, cost in costs.items()}
            old = np.where(np.arange(event.frames) < opening, self._nats.wants_screen, self._nats.old_screen)
            costs["screen"] = np.where(
                new.any(axis=0), self._nats.wants_screen * ~new, old * (is_screen & ~is_wide)
            )
        return {name: (-cost / self._rate).astype(np.float32) for name, cost in costs.items() if cost.any()}

    def moments(self) -> NDArray[np.float32]:
        """[frames]: the merit of a cut before each frame."""
        sound, times_s = self._sound, np.arange(self._event.frames) / self._rate
        # Within running speech, a dip between two words is better than the middle of a vowel.
        loud = np.clip(1 + smoothed(sound.loudness_db, 3) / 30, 0, 1)
        cost = self._nats.cut_in_word * (0.6 * smoothed(self._in_word, 6) + 0.4 * loud * self._in_word)
        onsets = np.flatnonzero(
            np.diff(self._turns, axis=1, prepend=False).any(axis=0) & self._turns.any(axis=0)
        )
        delay_s = self._options.change_delay
        away_s = distance(times_s, onsets / TICK_HZ + (delay_s or -_LEAD_S))
        in_talk = cost[self._ticks] * (away_s > 1 / self._rate if delay_s else 1)
        # A new phrase is reason enough for a cut, so a cut there is free.
        in_talk += self._nats.cut_in_talk * np.minimum(away_s / 0.4, 1)
        beat_s = distance(times_s, sound.beats_s)
        in_music = (
            self._nats.cut_in_music
            + self._nats.cut_off_beat * (beat_s > 0.5001 / self._rate) * sound.has_beat[self._ticks]
        )
        between = self._event.between_pictures().mean(axis=0)
        cost = np.where(
            self.music, in_music, in_talk + self._nats.cut_between_pictures * (between - between.min())
        )
        return -cost.astype(np.float32)

    def _speaker(self, is_wide: NDArray[np.bool_]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The cost [cameras, frames] of not showing who has the floor, and where several have it."""
        delay = round(self._options.change_delay * TICK_HZ)
        floor, beside = self._turns.copy(), self._turns.copy()
        for start, end in runs(self._turns.sum(axis=0) == 0):
            beside[:, start:end] = self._turns[:, max(start - 1, 0) : end + 1].any(axis=1, keepdims=True)
            # A pause belongs to whoever goes on after it. Between two people it is free for the cut.
            if start and end < self._sound.ticks:
                floor[:, start:end] = (floor[:, start - 1] & (floor[:, end] | (delay > 0)))[:, None]
        floor, beside = (rows[:, np.maximum(self._ticks - delay, 0)] for rows in (floor, beside))
        crosstalk = np.zeros(floor.shape[1], bool)
        for start, end in runs(floor.sum(axis=0) > 1):
            crosstalk[start:end] = end - start >= _CROSSTALK_S * self._rate
        people = (self._shows & self.speakers).sum(axis=1, keepdims=True)
        shown = (self._shows.astype(np.float32) @ floor) / np.maximum(floor.sum(axis=0), 1)
        settled = (smoothed(floor, round(_SETTLED_S * self._rate)) == 1).any(axis=0)
        listener = np.where(
            settled & ~self._event.usable[is_wide].any(axis=0), self._nats.glance, self._nats.wrong_person
        )
        missed = np.where(people > 0, listener, np.minimum(listener, self._nats.unknown_view)) * (1 - shown)
        idle = self._nats.bystander * (self._shows.astype(np.float32) @ beside == 0)
        cost = np.where(floor.any(axis=0), missed + self._nats.shared_view * np.maximum(people - 1, 0), idle)
        # A glance at a listener must not seem to be for the sake of their cough.
        coughing = smoothed(self._voices.interjections, TICK_HZ)[:, self._ticks] > 0
        cost += self._nats.wrong_person * (self._shows.astype(np.float32) @ coughing > 0) * (shown == 0)
        return (cost * ~is_wide[:, None]).astype(np.float32), crosstalk

    def _usable_graphics(self) -> NDArray[np.bool_]:
        """[cameras, frames]"""
        contents, codes = self._feature("content")
        if "graphics" not in contents:
            return np.zeros_like(self._event.usable)
        return (codes == contents.index("graphics")) & self._event.usable

    def _feature(self, name: str) -> tuple[list[str], NDArray]:
        """The names of a picture feature's values, and its codes [cameras, frames]. Empty if it has none."""
        collection = self._event.rig.collection
        features = collection.model.profile.layout.features
        if not isinstance(values := features.get(name), list):
            return [], np.zeros(0)
        return values, self._event.by_frame(collection.codes[:, list(features).index(name)])

    def _new_slides(self, opening_frames: int) -> NDArray[np.bool_]:
        """[cameras, frames] in which a screen has just appeared or changed. The cut opens on people."""
        event, new = self._event, np.zeros_like(self._graphics)
        actions = event.by_frame(event.rig.collection.action)
        for camera in np.flatnonzero(self._is_screen):
            shown, action = self._graphics[camera], actions[camera]
            changed = np.diff(shown, prepend=False) | (action > np.median(action[shown]) + _NEW_SLIDE_ACTION)
            for start, end in runs(changed & shown):
                first = max(start, opening_frames)
                new[camera, first : max(first, end) + round(_READING_S * self._rate)] = True
        return new & self._graphics & self._is_screen[:, None]

    def _silences(self) -> NDArray[np.bool_]:
        silent = np.zeros(self._sound.ticks, bool)
        for start, end in runs(~bridged(self._voices.sounding | self._turns.any(axis=0), _SILENCE_S)):
            # The last speaker keeps the picture for a moment, and the next has it before their first word.
            margins = (
                TICK_HZ // 2 * (start > 0),
                round((-self._options.change_delay or 2 * _LEAD_S) * TICK_HZ) * (end < len(silent)),
            )
            silent[start + margins[0] : max(end - margins[1], 0)] = True
        return silent[self._ticks] & self._voices.sounding.any()

    def _playing(self) -> NDArray[np.float32]:
        """[cameras, frames] from -1 to 1: how far a camera's microphone is above its usual share."""
        level_db, playing = self._sound.level_db, np.zeros(self._event.rolling.shape, np.float32)
        if len(level_db) < 2 or not self.music.any() or self._options.follow == "picture":
            return playing
        recording = np.isfinite(level_db)[:, self._ticks]
        power = smoothed(np.nan_to_num(10 ** (level_db / 10)), TICK_HZ // 2)[:, self._ticks]
        share_db = 10 * np.log10(power + 1e-10)
        # Subtract each microphone's gain, then the swell that all share, then the middle of its own range.
        for ends, together in (([50], True), ([5, 95], False)):
            for row, own in zip(share_db, recording & self.music, strict=True):
                row -= np.percentile(row[own], ends).mean() if own.any() else 0
            share_db -= together * (share_db * recording).sum(axis=0) / np.maximum(recording.sum(axis=0), 1)
        # A small difference either way is only the acoustics of the room, and counts as none.
        lead = np.sign(share_db) * np.clip((np.abs(share_db) - _STILL_DB) / _SOLO_DB, 0, 1) * recording
        for camera in np.flatnonzero(self._shows.any(axis=1)):
            playing[camera] = lead[self._shows[camera]].max(axis=0)
        return playing

    def _movement(self) -> NDArray[np.float32]:
        """[cameras, frames] from 0 to 1: movement against the camera's own most, whatever its framing."""
        event = self._event
        action = event.by_frame(event.rig.collection.action) * event.usable
        # Lips must be followed word by word. In music only a longer stir is worth a cut.
        action = np.where(self._voiced, *(smoothed(action, round(s * self._rate)) for s in (0.5, 2)))
        peaks = [
            np.percentile(row[own], 90) if own.any() else 0
            for row, own in zip(action, event.usable, strict=True)
        ]
        return np.minimum(action / (np.array(peaks, np.float32)[:, None] + 0.02), 1)

    def _behind(self, values: NDArray[np.float32], is_wide: NDArray[np.bool_]) -> NDArray[np.float32]:
        """How far each camera trails the best close one. The wide one shows everyone, so never trails."""
        best = (values * self._event.usable * ~is_wide).max(axis=0)
        return np.maximum(best - values, 0) * ~is_wide
