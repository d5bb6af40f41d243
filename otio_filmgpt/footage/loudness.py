"""The loudness of the sound that a cut plays. Each stretch is measured once, and kept in the cache."""

import json
import math
from collections.abc import Sequence

import numpy as np

from otio_filmgpt.analysis.speech.loudness import READING_HZ, SILENT_LUFS, Loudness, measure
from otio_filmgpt.core import stored
from otio_filmgpt.core.recording import File, Place
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.cache import copy_at
from otio_filmgpt.media.excerpts import excerpts

_VERSION = 3  # raise it when measuring changes its results
_PIECE_S = 60  # a longer stretch is measured in pieces, so that hours of it need little memory
_GATE_LU = 10  # as in BS.1770, what is this far below the mean does not count


def loudness_of(info: File, clips: Sequence[Sequence[Place]], ranges: Sequence[Range]) -> list[Loudness]:
    """For each range of the file, when `clips` of these channels play together."""
    pieces, file = {whole: _pieces(whole) for whole in ranges}, copy_at(info.path)
    entries = {
        piece: stored.entry_path("loudness", (_VERSION, file, list(map(tuple, clips)), piece))
        for own in pieces.values()
        for piece in own
    }
    known = {
        piece: Loudness(*json.loads(data)) for piece in entries if (data := stored.fetch(entries[piece]))
    }
    if missing := sorted(entries.keys() - known.keys()):
        for piece, sound in zip(missing, excerpts(info, clips, missing), strict=True):
            known[piece] = measure(sound)
            stored.store(entries[piece], json.dumps(known[piece]).encode())
    return [
        _joined([known[piece] for piece in pieces[whole]], float(pieces[whole][0].duration_s))
        for whole in ranges
    ]


def _pieces(whole: Range) -> list[Range]:
    each_s = whole.duration_s / (count := max(1, math.ceil(whole.duration_s / _PIECE_S)))
    return [Range(whole.start_s + n * each_s, whole.start_s + (n + 1) * each_s) for n in range(count)]


def _joined(pieces: list[Loudness], each_s: float) -> Loudness:
    momentary = list[float]()
    for number, piece in enumerate(pieces):
        last = momentary[-1] if momentary and pieces[number - 1].momentary_lufs else SILENT_LUFS
        momentary += [last] * (round(number * each_s * READING_HZ) - len(momentary))
        momentary += piece.momentary_lufs
    speech_s = [
        (start_s + number * each_s, end_s + number * each_s)
        for number, piece in enumerate(pieces)
        for start_s, end_s in piece.speech_s
    ]
    return as_one(pieces)._replace(speech_s=speech_s, momentary_lufs=momentary)


def as_one(pieces: Sequence[Loudness]) -> Loudness:
    """Of stretches that share a gain. Its times are those of the first that holds speech."""
    powers = 10 ** (np.array([piece.lufs for piece in pieces]) / 10)
    lengths = np.array([len(piece.momentary_lufs) + 1 for piece in pieces])
    counts = powers > np.average(powers, weights=lengths) / 10 ** (_GATE_LU / 10)
    return Loudness(
        10 * math.log10(np.average(powers, weights=lengths * counts)),
        max(piece.peak_db for piece in pieces),
        next((piece.speech_s for piece in pieces if piece.speech_s), []),
    )
