"""The weights of the score's terms, in nats. A model whose description lacks one gets its default."""

from pydantic import ConfigDict, Field

from otio_filmgpt.model.profile import Spec


class SwitchingWeights(Spec):
    """For a multi-camera cut. Each `cut_` weight is paid once a cut, and the others for each second shown."""

    model_config = ConfigDict(extra="ignore")  # older models list weights that FilmGPT has replaced

    unknown_view: float = 4.0  # a camera that is neither the wide one nor anyone's
    wants_wide: float = 8.0
    wants_screen: float = 8.0  # any other camera, while a slide is new
    old_screen: float = 2.0
    not_playing: float = 3.0
    not_moving: float = 1.2
    cut_in_music: float = 0.8  # or wherever else there is no talk
    cut_off_beat: float = 12.0
    cut_between_pictures: float = 6.0  # of a camera so slow that its clip could not start in sync


class ConversationWeights(Spec):
    """For cutting talk. `python -m otio_filmgpt_export.fit_weights` fits the first five on real cuts."""

    cut_price: float = 0.33  # the chance of a cut at which one is just worth making
    role: float = 0.79  # for the log-probability of showing the speaker, a listener or the group
    group_natural: float = 0.0  # for each second of several people
    listener_natural: float = 0.02  # for each second of a listener, by the setting of `reactions`
    listener_low: float = 4.0
    listener_off: float = 40.0
    timing: float = 8.0  # for a cut that every editor would make
    cut_price_low: float = 0.55  # above a half, so that one change of speaker never pays for two cuts
    group: float = 1.2  # for each second of several people, where reactions are low or off


class Weights(Spec):
    """The same command fits the first five of these. Finished films cannot tell the others."""

    follow_place: float = 0.85  # for FilmGPT's log-odds of the place that a shot stays in or goes to
    follow_setup: float = 0.23
    follow_codes: float = 0.26  # for those of each picture code, which is often misread
    scene: float = 0.29  # for another angle on the same place
    setup_repeat: float = 0.0  # for each earlier shot from the same set-up. Real editors do not mind
    take_repeat: float = 1.5
    shown_scene: float = 0.6  # in sharing out the length, for each shot that a set-up already has
    usable: float = 8.0
    action: float = 4.0
    length: float = 4.0  # for each factor of e by which a shot misses the length that is asked of it
    pause: float = 2.0  # for cutting in the middle of a pause
    peak: float = 2.0  # for cutting at the height of an action
    jump_ahead: float = 8.0  # for footage that would jump with a settled shot which comes soon
    due: float = 2.5  # for straying from the footage that is next in the day's order
    fault: float = 8.0  # among whole edits, for each shot that needed a rule relaxed
    shortfall: float = 3.0  # for each second of its scene's share that a shot puts out of reach
    people: float = 2.0  # for a picture without them
    orientation: float = 5.0  # for an upright picture on a level timeline, or the other way round
    whole_action: float = 4.5  # for each end of a shot that falls in the midst of a movement
    worst_moment: float = 2.0  # for each nat by which it looks less usable than the best of its take
    wide: float = 3.0  # for the closest size, where a scene opens or the edit closes
    another: float = 3.5  # under any other seed, for showing what seed 0 does
    taste: float = 1.5  # the spread of a seed's liking for takes and moments
    energy: float = 3.0  # for lively pictures under loud music
    off_beat: float = 8.0
    mid_bar: float = 3.0  # for cutting on any beat but a bar's first
    odd_beat: float = 0.5  # on top of that, for any but the one halfway through
    entry: float = 1.5  # for cutting on the beat that comes in after a passage without one
    match: float = 0.5  # of B-roll to its words
    over_word: float = 0.7  # for changing the picture during a word, though the sound is not cut
    silence: float = 12.0  # for a silent take in a slot that has a sound slot under it
    difference: float = 2.0  # for a suggestion that shares the place of a better one
    novelty: float = 3.0  # for one with the set-up of a shot that was rejected at another point
    lone_angle: float = 6.0  # for opening a stringout on a place that has no other angle to cut to
    reopening: float = 2.0  # for each shot that earlier stringouts took from the opening take
    conversation: ConversationWeights = Field(default_factory=ConversationWeights)
    switching: SwitchingWeights = Field(default_factory=SwitchingWeights)
