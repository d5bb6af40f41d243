"""What the event says about which camera to show and when to cut. Merit is in nats, and 0 is the best."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ, bridged
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.lips import movers
from otio_filmgpt.jobs.multicam.options import MulticamOptions
from otio_filmgpt.jobs.multicam.soundscape import Soundscape, distance, smoothed
from otio_filmgpt.jobs.multicam.voices import find_voices
from otio_filmgpt.model.talk import Phrase, Talk
from otio_filmgpt.search.conversation import Conversation

_WIDES = {"off": 0.0, "low": 0.6, "medium": 1.0, "high": 2.0}  # in talk, against the model's own share
_WIDE_OTHERWISE = {"off": 7.0, "low": 0.7, "medium": 0.25, "high": 0.0}  # nats for each second

_SILENCE_S = 2.5
_CROSSTALK_S = 1.0
_STILL_DB, _SOLO_DB = 0.3, 2.5
_WIDE_SIZE = 3.0  # medium close-up: nothing tighter shows a whole event
_INTRO_S = 1.5
_READING_S = 5.0  # for which a slide is new
_NEW_SLIDE_ACTION = 0.1  # above what is usual, such as a speaker inset in a corner
_MOST_TRIM_S = 2.0


class Evidence:
    """Arrays have a column for each frame of the timeline."""

    def __init__(self, event: Event, sound: Soundscape, options: MulticamOptions) -> None:
        self._event, self._sound, self._options = event, sound, options
        self._model = event.rig.collection.model
        taught = self._model.conversation.description.style
        self.reactions = options.reactions or ("natural" if taught and taught.pace_s else "low")
        self._nats = self._model.description.weights.switching
        self._rate, self._voices = float(event.rate), find_voices(sound)
        self._ticks = (np.arange(event.frames) / self._rate * TICK_HZ).astype(int)
        # [cameras, microphones]
        self._shows = np.array([[c in shown for shown in sound.shown_by] for c in event.rig.cameras], bool)
        self._graphics = self._usable_graphics()
        # [cameras] that are feeds of slides or a screen. Whatever sound one carries, it shows no speaker.
        self.is_screen = 2 * self._graphics.sum(axis=1) > event.usable.sum(axis=1)
        feeds = self._shows[self.is_screen].any(axis=0)
        self._shows[self.is_screen] = False
        self._music = {"auto": sound.has_beat}.get(
            options.content, np.full(sound.ticks, options.content == "music")
        )
        self.music = self._music[self._ticks]
        # The word finder listens for pitch, which a whisper lacks.
        self._in_word = sound.in_word | self._voices.turns.any(axis=0) & (sound.loudness_db > -15)
        self._in_word &= ~self._music
        self.voiced = ~self.music & (self._in_word.any() or options.content == "speech")
        self._turns = self._voices.turns & ~self._music & (options.follow != "picture")
        # A feed often carries a speaker's microphone, which is not a second voice.
        self._turns[feeds] &= ~self._turns[~feeds].any(axis=0)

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
        return bool(self.voiced.mean() > 0.5)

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
        free = np.flatnonzero(~owned & ~self.is_screen)
        if not len(free):
            return None
        widest = int(free[breadth[free].argmax()])
        # Sound alone can tell only where several people have cameras of their own, or were given them.
        if len(free) == 1 and self.is_screen.any() and not owned.any():
            return None  # the only camera beside the slides is on the speaker
        if given.any() or owned.sum() > 1 or len(free) == 1:
            return widest
        return widest if breadth[widest] >= max(np.sort(breadth[free])[-2] + 0.5, _WIDE_SIZE) else None

    def before_and_after(self, wide: int | None) -> tuple[int, int]:
        """The few silent frames at each end that the cut must lose in order to open and close on the wide."""
        if wide is None or not self._options.wide_on_intro:
            return 0, 0
        rolling, heard = self._event.rolling[wide], self._in_word[self._ticks] | self.music
        head, tail = (
            late * (late <= _MOST_TRIM_S * self._rate and not heard[::way][:late].any())
            for way in (1, -1)
            for late in [int(rolling[::way].argmax())]
        )
        return head, tail

    def talk(self, wide: int | None, by_sound: bool = False) -> tuple[Talk, list[set[int] | None]]:
        """Who speaks when, and whom each camera shows. A speaker who is in doubt has no close-up."""
        if self.follows_voices or by_sound:
            spoken, shows = self._turns & self._voices.audible, self._shows & self.speakers
            if self.reactions == "natural":
                spoken = spoken | self._voices.answers & ~self._music
        else:
            close = np.flatnonzero(self.watched(wide).any(axis=1))
            hz = self._event.rig.collection.rate_hz
            middles = np.arange(0.5 / hz, self._event.frames / self._rate, 1 / hz)
            frames, speech = (
                (middles * self._rate).astype(int),
                bridged(self._in_word | self._voices.audible & ~self._music, 0.3),
            )
            action = self._event.by_frame(self._event.rig.collection.action) * self._event.usable
            by_step = movers(action[close][:, frames], speech[self._ticks[frames]])
            who = by_step.take(np.arange(len(speech)) * hz // TICK_HZ, mode="clip")
            spoken = speech & (who == np.arange(len(close) + 1)[:, None])
            shows = np.arange(len(self._shows))[:, None] == np.append(close, -1)
        phrases = [
            Phrase(who, a / TICK_HZ, b / TICK_HZ) for who, row in enumerate(spoken) for a, b in runs(row)
        ]
        if delay_s := self._options.change_delay:
            phrases = _delayed(phrases, delay_s)
        people = [
            None if camera == wide else set(np.flatnonzero(row).tolist()) for camera, row in enumerate(shows)
        ]
        return Talk(phrases, self._event.frames / self._rate), people

    def conversation(self, wide: int | None, sentence_ends_s: Sequence[float]) -> Conversation | None:
        if not self.voiced.any():
            return None
        (talk, shows), wides = self.talk(wide), _WIDES[self._options.wide_frequency]
        talk = replace(
            talk, sentence_ends_s=[end_s + self._options.change_delay for end_s in sentence_ends_s]
        )
        return Conversation(self._model, self._event.rate, talk, shows, self.reactions, wides=wides)

    def watched(self, wide: int | None) -> NDArray[np.bool_]:
        """[cameras, frames] whose movement counts. The wide camera shows everyone, so its never does."""
        is_close = (np.arange(len(self._event.rig.cameras)) != wide)[:, None] & ~self.is_screen[:, None]
        return is_close & ~(~self.music & self.follows_voices) & (self._options.follow != "sound")

    def watched_closely(self, wide: int | None) -> NDArray[np.bool_]:
        """[cameras, frames] that must be decoded in full, since glances would miss what matters.

        That is lips, a change of slide, and under `follow: picture` all movement.
        """
        closely = self.watched(wide) & (self.voiced | (self._options.follow == "picture"))
        return np.asarray(closely | self.is_screen[:, None])

    def terms(
        self, wide: int | None, intro_frames: int, conversation: Conversation | None
    ) -> dict[str, NDArray[np.float32]]:
        """Named merits [cameras, frames] of showing each camera for one frame."""
        event, options = self._event, self._options
        is_wide, is_screen = (np.arange(len(event.rig.cameras)) == wide)[:, None], self.is_screen[:, None]
        costs: dict[str, NDArray] = {
            "playing": self._nats.not_playing
            * self._behind(self._playing(), is_wide | is_screen)
            * self.music,
            "movement": self._nats.not_moving
            * self._behind(self._movement(), is_wide | is_screen)
            * (self.watched(wide) & ~self.voiced),
            "wide": _WIDE_OTHERWISE[options.wide_frequency] * (is_wide & ~self.voiced),
            # Only where all are faulty does a faulty camera get this far. The least bad is then shown.
            "usable": np.clip(-event.by_frame(event.rig.collection.usable), 0, 8) * ~event.usable,
        }
        opening, wanted = max(intro_frames, round(_INTRO_S * self._rate)), np.zeros(event.frames, bool)
        if conversation:
            natural = self.reactions == "natural"
            missed = -conversation.speaker_merit() * self._rate
            # A glance at a listener must not seem to be for the sake of their cough.
            coughing = (
                smoothed(self._voices.interjections & ~(self._voices.answers & natural), TICK_HZ)[
                    :, self._ticks
                ]
                > 0
            )
            missed *= 1 + self._shows @ coughing
            most = np.where(conversation.shows.any(axis=1), np.inf, self._nats.unknown_view)[:, None]
            costs["speaker"] = np.minimum(missed, most) * (self.voiced & ~is_screen)
            costs["wide"] = costs["wide"] - conversation.group_merit() * self._rate * self.voiced
            if not natural:
                for start, end in runs(conversation.speaking.sum(axis=0) > 1):
                    wanted[start:end] = options.wide_on_crosstalk and end - start >= _CROSSTALK_S * self._rate
                wanted |= self._silences() & ~self.music & options.wide_on_silence
        if wide is not None:
            if options.wide_on_intro:
                wanted[:opening] |= event.usable[wide, 0]
                wanted[-opening:] |= event.usable[wide, -1]
            wanted &= event.usable[wide]
            costs = {name: cost * ~(wanted & (name != "usable")) for name, cost in costs.items()}
            costs["wide"] = costs["wide"] + self._nats.wants_wide * (wanted & ~is_wide)
        if is_screen.any():
            new = self._new_slides(opening)
            costs = {name: cost * ~(new.any(axis=0) & (name != "usable")) for name, cost in costs.items()}
            old = np.where(np.arange(event.frames) < opening, self._nats.wants_screen, self._nats.old_screen)
            costs["screen"] = np.where(
                new.any(axis=0), self._nats.wants_screen * ~new, old * (is_screen & ~is_wide)
            )
        return {name: (-cost / self._rate).astype(np.float32) for name, cost in costs.items() if cost.any()}

    def moments(self, in_talk: NDArray[np.floating] | float) -> NDArray[np.float32]:
        """[frames]: the merit of a cut before each frame, from that which FilmGPT gives it in talk."""
        sound = self._sound
        beat_s = distance(np.arange(self._event.frames) / self._rate, sound.beats_s)
        off_beat = (beat_s > 0.5001 / self._rate) & sound.has_beat[self._ticks] & self.music
        merit = np.where(self.voiced, in_talk, -self._nats.cut_in_music - self._nats.cut_off_beat * off_beat)
        between = self._event.between_pictures().mean(axis=0)
        merit -= self._nats.cut_between_pictures * (between - between.min()) * ~self.music
        return merit.astype(np.float32)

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
        for camera in np.flatnonzero(self.is_screen):
            shown, action = self._graphics[camera], actions[camera]
            changed = np.diff(shown, prepend=False) | (action > np.median(action[shown]) + _NEW_SLIDE_ACTION)
            for start, end in runs(changed & shown):
                first = max(start, opening_frames)
                new[camera, first : max(first, end) + round(_READING_S * self._rate)] = True
        return new & self._graphics & self.is_screen[:, None]

    def _silences(self) -> NDArray[np.bool_]:
        silent = np.zeros(self._sound.ticks, bool)
        for start, end in runs(~bridged(self._voices.sounding | self._turns.any(axis=0), _SILENCE_S)):
            # The last speaker keeps the picture for a moment, and the next has it before their first word.
            first = start + TICK_HZ // 2 * (start > 0)
            last = end + round((self._options.change_delay or -0.5) * TICK_HZ) * (end < len(silent))
            silent[first : max(last, 0)] = True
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
        action = smoothed(action, round(2 * self._rate))  # only a longer stir is worth a cut
        peaks = [
            np.percentile(row[own], 90) if own.any() else 0
            for row, own in zip(action, event.usable, strict=True)
        ]
        return np.minimum(action / (np.array(peaks, np.float32)[:, None] + 0.02), 1)

    def _behind(self, values: NDArray[np.float32], is_wide: NDArray[np.bool_]) -> NDArray[np.float32]:
        """How far each camera trails the best close one. The wide one shows everyone, so never trails."""
        best = (values * self._event.usable * ~is_wide).max(axis=0)
        return np.maximum(best - values, 0) * ~is_wide


def _delayed(phrases: list[Phrase], delay_s: float) -> list[Phrase]:
    """Heard late, and with each pause between two people given to the first."""
    phrases = sorted(phrases, key=lambda phrase: phrase.start_s)
    return [
        Phrase(
            who, start_s + delay_s, (end_s if after.person == who else max(end_s, after.start_s)) + delay_s
        )
        for (who, start_s, end_s), after in zip(phrases, [*phrases[1:], *phrases[-1:]], strict=True)
    ]
