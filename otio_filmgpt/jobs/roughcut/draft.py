"""A rough cut before it is clips, and the account that it gives of itself."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import groupby
from pathlib import Path

from otio_filmgpt.core.edit import CLIPPED_WORD, JUMP_CUT, Clip, Edit, Marker, Track, Why
from otio_filmgpt.core.time import Range
from otio_filmgpt.jobs.roughcut.pieces import Cutter, Piece, laid

ANOTHER_TAKE = "another take"
_LAYER_TRACKS = 1000  # the sound tracks of one layer are numbered within this many


@dataclass(frozen=True)
class RoughDraft:
    cutter: Cutter
    pieces: Sequence[Piece]  # what is heard
    reasons: Mapping[int, str]  # for each word that is left out
    markers: Sequence[Marker] = ()
    others: Sequence[Piece] = ()  # readings that lie above the cut, disabled
    shots: Sequence[Piece] | None = None  # what is seen, where that is cut apart from the sound
    notes: Sequence[str] = ()
    lines_of: Mapping[Path, Sequence[Range]] = field(
        default_factory=dict
    )  # for each single, when its owner speaks

    def with_rejected(self, in_place: bool) -> "RoughDraft":
        """With what was left out, disabled: each part before what was said next, or all at the end."""
        place = {piece.words.start: number for number, piece in enumerate(self.pieces)}
        dropped = [
            replace(self.cutter.piece(run), reason=reason)
            for reason, run in self._left_out()
            if reason != ANOTHER_TAKE
        ]
        if not in_place:
            return replace(self, pieces=laid([*self.pieces, *dropped]))
        ranked, following = [], len(self.pieces)
        for piece in sorted([*self.pieces, *dropped], key=lambda piece: -piece.words.start):
            following = place.get(piece.words.start, following)
            ranked.append((following, piece.words.start, piece))
        return replace(self, pieces=laid(piece for *_, piece in sorted(ranked, key=lambda each: each[:2])))

    def edit(self) -> Edit:
        """Each of the other readings is on the lowest layer that has room for it."""
        placed, ends_s, rate = [(piece, 0) for piece in self.pieces], list[Fraction](), self.cutter.rate
        for piece in sorted(self.others, key=lambda piece: piece.at_s):
            layer = next((n for n, end_s in enumerate(ends_s) if end_s <= piece.at_s), len(ends_s))
            ends_s[layer : layer + 1] = [piece.end_s]
            placed.append((piece, layer + 1))
        clips = [clip for shot in self.shots or () for clip in self._pictures(shot, 0, self._link(shot))]
        for link, (piece, layer) in enumerate(placed, 1):
            clips += self._pictures(piece, layer, link) if piece.reason or not self.shots else ()
            clips += self._sounds(piece, layer, link)
        pictures = (roll.recording.picture for roll in self.cutter.rolls)
        drop_frame = any(info and info.drop_frame and info.rate == rate for info in pictures)
        return Edit(rate, tuple(clips), tuple(self.markers), drop_frame, self._facts())

    def faults(self) -> Iterator[str]:
        """What the editor should look at."""
        cutter, heard = self.cutter, [piece for piece in self.pieces if not piece.reason]
        if tight := _times(filter(cutter.is_tight, heard)):
            yield f"the speaker made no pause, so the clip at {tight} may have a {CLIPPED_WORD}"
        if jumps := _times(shot for shot in self.shots or () if shot.why and JUMP_CUT in shot.why.faults):
            yield f"no other set-up covers the {JUMP_CUT} at {jumps}"
        filmed = (shot for shot in self.shots or heard if cutter.roll(shot.words).recording.picture)
        for shot in (shot for shot in filmed if cutter.undamaged(shot) != [shot.source]):
            path = cutter.roll(shot.words).path
            yield f"the picture of {path} is damaged, so the clip at {_times([shot])} has a gap"

    def _link(self, shot: Piece) -> int | None:
        """That of the sound which is in sync with it, if any is."""
        for link, piece in enumerate(self.pieces, 1):
            apart_s = (shot.source.start_s - shot.at_s) - (piece.source.start_s - piece.at_s)
            if piece.words.start == shot.words.start and abs(apart_s) < 0.1:
                return link
        return None

    def _clip(self, piece: Piece, layer: int, link: int | None) -> Clip:
        said = self.cutter.speech.text(piece.words)
        says = f'"{said}"' if said else "a voice with no words that could be made out"
        why = piece.why or Why(
            faults=(CLIPPED_WORD,) * self.cutter.is_tight(piece),
            says=f"{piece.reason}: {says}" if piece.reason else says,
            rejected=True if piece.reason else None,
        )
        markers = (Marker(piece.reason, piece.source, "RED", said),) if piece.reason and not layer else ()
        recording, track = self.cutter.roll(piece.words).recording, Track(False, layer)
        return Clip(
            recording,
            piece.source,
            piece.at_s,
            track,
            link=link,
            enabled=not piece.reason,
            markers=markers,
            why=why,
        )

    def _pictures(self, piece: Piece, layer: int, link: int | None) -> Iterator[Clip]:
        """The sound plays on where the picture is damaged."""
        whole, rate = self._clip(piece, layer, link), self.cutter.rate
        for part in self.cutter.undamaged(piece):
            at_s = piece.at_s + round((part.start_s - piece.source.start_s) * rate) / rate
            yield replace(
                whole, source=part, at_s=at_s, markers=tuple(m._replace(range=part) for m in whole.markers)
            )

    def _sounds(self, piece: Piece, layer: int, link: int) -> Iterator[Clip]:
        whole = self._clip(piece, layer, link)
        for sound in whole.sounds(self.cutter.rate, _LAYER_TRACKS * layer):
            yield sound if whole.recording.picture else replace(sound, why=whole.why, markers=whole.markers)

    def _left_out(self) -> Iterator[tuple[str, range]]:
        for reason, numbers in groupby(sorted(self.reasons), self.reasons.__getitem__):
            yield from ((reason, run) for run in self.cutter.runs(numbers))

    def _facts(self) -> dict[str, object]:
        """A list of the words that were left out, and a line that sums them up."""
        speech, left_out, seconds = self.cutter.speech, [], defaultdict[str, float](float)
        for reason, run in self._left_out():
            start_s, end_s = round(speech.words[run.start].start_s, 2), round(speech.words[run[-1]].end_s, 2)
            seconds[reason] += end_s - start_s
            where = {"path": str(self.cutter.roll(run).path), "start_s": start_s, "end_s": end_s}
            left_out.append(where | {"reason": reason, "words": speech.text(run)})
        offered_s = float(sum(roll.marks.duration_s for roll in self.cutter.rolls))
        kept_s = float(sum(piece.source.duration_s for piece in self.pieces if not piece.reason))
        seconds["dead air"] = offered_s - kept_s - sum(seconds.values())
        most_first = sorted(seconds.items(), key=lambda each: -each[1])
        why = "; ".join(f"{length_s:.1f} s {reason}" for reason, length_s in most_first if length_s >= 0.05)
        summary = f"kept {kept_s:.1f} s of {offered_s:.1f} s" + f". Left out {why}" * bool(why)
        return {"summary": [*self.notes, summary], "left_out": left_out}


def _times(pieces: Iterable[Piece]) -> str:
    return ", ".join(f"{float(piece.at_s):.1f} s" for piece in pieces)
