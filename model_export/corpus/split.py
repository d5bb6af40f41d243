"""Keeping part of a corpus out of training, to measure on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from otio_filmgpt.model.profile import Profile
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.corpus.shelf import Shelved
from otio_filmgpt_export.corpus.windows import Material

_FEWEST_SHOTS = 2  # on either side, since one shot holds no cut
_ENOUGH_SHOTS = 3000  # more would only make measuring slow


@dataclass(frozen=True)
class Split:
    learned: list[Shelved]
    held: list[Reel]
    how: str

    def materials(self) -> list[Material]:
        """Every shot is as likely to be drawn as any other."""
        kinds = {kind: [s.reel for s in self.learned if s.labelled == kind] for kind in (False, True)}
        return [Material(reels, count_shots(reels), kind) for kind, reels in kinds.items() if reels]


def count_shots(reels: Sequence[Reel]) -> int:
    return sum(map(len, reels))


def median_shot_s(reels: Sequence[Reel], profile: Profile) -> float:
    steps = np.concatenate([np.diff(reel.starts) for reel in reels])
    return float(np.median(steps)) / profile.picture.rate_hz


def hold_out(corpus: list[Shelved], share: float, profile: Profile) -> Split:
    """Keep out whole films with about `share` of the shots, or the end of the only film."""
    sizes: Counter[str] = Counter()
    for item in corpus:
        sizes[item.reel.film] += len(item.reel)
    if not share or sizes.total() < 2 * _FEWEST_SHOTS:
        return Split(corpus, [], "nothing")
    wanted = min(max(round(share * sizes.total()), _FEWEST_SHOTS), _ENOUGH_SHOTS)
    if len(sizes) == 1:
        return _by_time(corpus, wanted, profile)
    films: list[str] = []
    while len(sizes) > 1:
        nearest = min(sizes, key=lambda film: abs(sizes[film] - wanted))
        if films and sizes[nearest] >= 2 * wanted:  # it would overshoot by more than is lacking
            break
        films.append(nearest)
        wanted -= sizes.pop(nearest)
    return Split(
        [item for item in corpus if item.reel.film in sizes],
        [item.reel for item in corpus if item.reel.film not in sizes],
        f"by film: {', '.join(films[:5])}{f' and {len(films) - 5} more' * (len(films) > 5)}",
    )


def _by_time(corpus: list[Shelved], wanted: int, profile: Profile) -> Split:
    learned, held = list(corpus), []
    while len(learned) > 1 and wanted > 0 and len(learned[-1].reel) < wanted + _FEWEST_SHOTS:
        held.append(learned.pop().reel)
        wanted -= len(held[-1])
    last = learned[-1].reel
    if (kept := max(len(last) - wanted, _FEWEST_SHOTS)) <= len(last) - _FEWEST_SHOTS:
        learned[-1] = replace(learned[-1], reel=_part(last, 0, kept, profile))
        held.append(_part(last, kept, len(last), profile))
    return Split(learned, held, f"by time: the end of {last.film}, the only film")


def _part(reel: Reel, first: int, end: int, profile: Profile) -> Reel:
    start, stop = reel.starts[[first, end]]
    stride = profile.picture.rate_hz // profile.sound.rate_hz
    return Reel(
        reel.film,
        reel.codes[start:stop],
        reel.starts[first : end + 1] - start,
        reel.sound[start // stride : -(-stop // stride)],
        reel.related[first:end],
        reel.scenes[(reel.scenes >= first) & (reel.scenes < end)] - first,
    )
