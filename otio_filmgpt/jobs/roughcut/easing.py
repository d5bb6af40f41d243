"""Where a script cuts into running speech, the cut moves to the quietest moment between the two words."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.analysis.text.speech import Speech
from otio_filmgpt.jobs.roughcut.pieces import Cutter

_REACH_S = 0.3  # by which Whisper's times may be out
_DIP_TICKS = 7  # longer than most silences within a word
_DB_A_SECOND = 20.0  # of two like dips, the nearer is the right one


def eased(cutter: Cutter, stretches: Iterable[range]) -> Cutter:
    words, edges = list(cutter.speech.words), {at for each in stretches for at in (each.start, each.stop)}
    tight = sorted(at for at in edges if not cutter.speech.pauses_at(at))
    for take, own in groupby(tight, lambda at: words[at].take):
        level_db = 10 * np.log10(np.convolve(cutter.rolls[take].power(), np.ones(_DIP_TICKS), "same") + 1e-9)
        for at in own:
            before, after = words[at - 1 : at + 1]
            low_s = max(before.end_s - _REACH_S, (2 * before.start_s + before.end_s) / 3)
            high_s = min(after.start_s + _REACH_S, (after.start_s + 2 * after.end_s) / 3)
            times_s = np.arange(low_s, max(high_s, low_s + 1e-6), 1 / TICK_HZ)
            away_s = np.abs(times_s - (before.end_s + after.start_s) / 2)
            cost = level_db.take((times_s * TICK_HZ).astype(int), mode="clip") + _DB_A_SECOND * away_s
            cut_s = float(times_s[cost.argmin()])
            words[at - 1 : at + 1] = replace(before, end_s=cut_s), replace(after, start_s=cut_s)
    return replace(cutter, speech=Speech(words))
