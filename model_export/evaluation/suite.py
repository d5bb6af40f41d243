"""What `filmgpt evaluate` measures."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.model.folder import Model
from otio_filmgpt_export.corpus.bundled import LABELLED_TABLE, film_paths, film_reels, split_tables
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.evaluation.conversation import held_out_talk
from otio_filmgpt_export.evaluation.edits import stringouts, uniform
from otio_filmgpt_export.evaluation.grammar import next_size, shot_length
from otio_filmgpt_export.evaluation.next_shot import in_films, in_tables
from otio_filmgpt_export.evaluation.ordering import fewest_moves, ordering
from otio_filmgpt_export.evaluation.words import clipped_words
from otio_filmgpt_export.picture.evaluate import evaluate as evaluate_picture
from otio_filmgpt_export.picture.footage import takes

_CHANCE = {"acc@1": 0.1667, "acc@3": 0.5}
_STRINGOUT_SEEDS = range(100, 125)


def on_reels(model: Model, reels: Sequence[Reel], training: Sequence[Reel] = ()) -> dict[str, object]:
    """The figures that any films, timelines or shot tables can give."""
    scorer, layout = model.scorer, model.profile.layout
    figures: dict[str, object] = {
        "ordering": {
            "filmgpt": ordering(scorer, reels),
            "fewest changes of place": fewest_moves(reels),
            "chance": dict(_CHANCE),
        },
        "shot length": shot_length(scorer, reels),
    }
    if "size" in layout.opening and any((reel.codes != UNKNOWN).any() for reel in reels):
        figures["next shot size"] = next_size(scorer, reels, training)
    return figures


def held_out(model: Model, data: Path, parts: Sequence[str], reporter: Reporter) -> dict[str, object]:
    """The bundled model's figures, on the films and shoots of `data` that its training leaves out."""
    training, test = split_tables(data, model.profile)
    places = {data / take.name: take.shoot for take in takes(data, ("test",)) if not take.is_film}
    films = film_paths(data, test=True)

    def against_uniform(measure: Callable[[Model], object]) -> dict[str, object]:
        return {"filmgpt": measure(model), "uniform": measure(uniform(model))}

    measures: dict[str, Callable[[], object]] = {
        "tables": lambda: on_reels(model, test.labelled, training.labelled),
        "lengths": lambda: shot_length(model.scorer, test.lengths),
        "films": lambda: on_reels(model, film_reels(data, model, reporter, test=True)),
        "stringouts": lambda: against_uniform(lambda m: stringouts(m, places, _STRINGOUT_SEEDS, reporter)),
        "next-shot": lambda: {
            "from pixels": in_films(model, films, reporter),
            "from tables with the tokenizer's errors": in_tables(model, test.labelled, data / LABELLED_TABLE),
        },
        "words": lambda: clipped_words(model, reporter) if shutil.which("espeak-ng") else "needs espeak-ng",
        "conversation": lambda: held_out_talk(model, data),
        "picture": lambda: evaluate_picture(data, model.folder),
    }
    return {part: measures[part]() for part in parts or measures}
