"""The inputs of the network that judges usable picture: measures, alone and against the rest of the take."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import FOCUS, OCTAVES, SAMPLES_PER_STEP

Records = NDArray[np.void]
Rows = list[NDArray[np.floating]]  # each [samples]

FROZEN_CHANGES = (0.6, 3.0)  # in levels: a repeated picture, and one that an encoder still refines
LONGEST_RUN = 64  # samples; longer runs all read alike, so a take's length does not matter


def usable_inputs(measures: Records, readings: Records, among: Records | None = None) -> NDArray[np.float32]:
    """[inputs, samples]. Where these are part of a take, `among` are whole steps from all over it."""
    return np.array([row for group in input_groups(measures, readings, among) for row in group], np.float32)


def input_groups(measures: Records, readings: Records, among: Records | None = None) -> tuple[Rows, ...]:
    """The evidence of a shaken camera, of a spoiled picture and of a frozen one, and what bears on them all.

    Older graphs take only the first three groups, so new inputs go at the end.
    """
    usual, usual_readings = (
        (measures, readings) if among is None else (among["measures"][:, -1], among["reading"])
    )
    seen = _seen(readings, usual_readings)
    at_steps = np.arange(len(measures)) / SAMPLES_PER_STEP
    setting = [np.interp(at_steps, np.arange(len(readings)), row) for row in seen]
    return *_faults(measures, usual), [*setting, *_off_usual(measures, usual), *_net_movement(measures)]


def _seen(readings: Records, usual: Records) -> Rows:
    """By step: whether a card is seen, and how like the step before and the rest of the take the view is."""
    rows = [np.clip(readings[name], -6, 6) for name in ("card", "slate")]
    for name in ("place", "setup"):
        looks, typical = readings[name], usual[name].mean(0)
        alike = (looks[1:] * looks[:-1]).sum(1)
        rows += [
            np.append(alike[:1] if len(alike) else 1, alike),
            looks @ typical - np.median(usual[name] @ typical),
        ]
    return rows


def _off_usual(measures: Records, usual: Records) -> Rows:
    """Exposure, focus and movement against the middle of the take's own, in either direction."""

    def levels(m: Records) -> Rows:
        exposure = [np.log(m[name] + 4) for name in ("shadows", "middle", "lights", "colour")]
        _, peaks, sharpness = _focus_levels(m)
        speed = np.log(np.hypot(m["right"], m["down"]) + 0.02)
        return [*exposure, m["clipped"], peaks[0], sharpness[0], speed, m["match"]]

    pairs = zip(levels(measures), levels(usual), strict=True)
    return [np.clip(level - np.median(others), -2, 2) for level, others in pairs]


def _net_movement(measures: Records) -> Rows:
    """How far the camera went in the second around each sample. Trembling cancels out, but not a drift."""
    window = np.full(9, 1 / 9)
    moves = (np.pad(measures[name], 4, "edge") for name in ("right", "down", "roll_rad"))
    return [np.log(np.abs(np.convolve(move, window, "valid")) + 0.004) for move in moves]


def _faults(m: Records, usual: Records) -> tuple[Rows, Rows, Rows]:
    contrast, lights = np.log(m["contrast"] + 0.5), np.log(m["brightest"] + 4)
    exposure = [np.log(m[name] + 4) for name in ("middle", "darkest", "lights", "colour", "hues")]
    exposure += [np.log(260 - m["shadows"]), np.log(260 - m["middle"]), m["clipped"], contrast, lights]
    focus, peaks, sharpness = _focus_levels(m)
    blank, dull, dark, soft, softer, plain, bare = _below_usual(m, usual)
    smear = [np.abs(focus[f"peak_x_{n}"] - focus[f"peak_y_{n}"]) for n in (0, 1)]

    velocity = np.stack([m["right"], m["down"], m["growth"], m["roll_rad"]])
    jerk = np.diff(velocity, axis=1, prepend=velocity[:, :1])
    amounts = [np.hypot(*velocity[:2]), *np.abs(velocity[2:]), np.hypot(*jerk[:2]), np.hypot(*jerk[2:])]
    travel = [np.log(amount + 0.006) for amount in amounts]
    change = np.log(m["peak_change"] + 0.2)
    stir = [np.sqrt(m["moving_area"]), np.log(m["mean_change"] + 0.05) - contrast]

    shaken = [*travel, *stir, *smear, m["match"], m["detailed_area"], soft, softer]
    spoiled = [
        *exposure,
        *sharpness,
        *smear,
        *(focus[f"detail_{n}"] - peaks[n] for n in range(OCTAVES)),
        *(peaks[-1] - contrast, m["detailed_area"], m["blank_area"], travel[0], m["match"]),
        *(blank, dull, dark, soft, softer, plain, bare),
        *(np.tanh(3 * np.abs(np.diff(level, prepend=level[0]))) for level in (exposure[0], contrast)),
        *(np.tanh(4 * _exposure_drift(m, reach)) for reach in (1, 3)),
    ]
    frozen = [contrast, change, *stir, np.sqrt(m["changed_area"])]
    for still in (
        *(m["peak_change"] < limit for limit in FROZEN_CHANGES),
        _between_keyframes(m["peak_change"]),
    ):
        frozen += _still_runs(change, still)
    return shaken, spoiled, frozen


def _focus_levels(m: Records) -> tuple[dict[str, NDArray[np.floating]], Rows, Rows]:
    """The log of each measure of focus; each octave's peak; and each finer peak against the coarsest."""
    focus = {name: np.log(m[name] + 0.15) for name in FOCUS[:-2]}
    peaks = [np.maximum(focus[f"peak_x_{n}"], focus[f"peak_y_{n}"]) for n in range(OCTAVES)]
    return focus, peaks, [peaks[n] - peaks[-1] for n in range(OCTAVES - 1)]


def _below_usual(measures: Records, among: Records) -> Rows:
    """A soft or dark take is a style; a soft or dark part of a take is more likely a fault."""

    def levels(m: Records) -> Rows:
        focus, _, sharpness = _focus_levels(m)
        exposure = np.log(1.05 - m["blank_area"]), np.log(m["contrast"] + 0.5), np.log(m["brightest"] + 4)
        return [*exposure, *sharpness[:2], focus["detail_1"], m["detailed_area"]]

    pairs = zip(levels(measures), levels(among), strict=True)
    return [np.clip(level - np.quantile(usual, 0.8), -2, 0.3) for level, usual in pairs]


def _exposure_drift(measures: Records, reach: int) -> NDArray[np.floating]:
    """The least that shadows, middle and lights all moved one way, as a moving subject seldom makes them."""
    levels = np.log([measures[name] + 8 for name in ("shadows", "middle", "lights")])
    padded = np.pad(levels, ((0, 0), (reach, reach)), "edge")
    rise = padded[:, 2 * reach :] - padded[:, : -2 * reach]
    return np.abs(np.median(rise, 0)) * (rise.min(0) * rise.max(0) >= 0)


def _between_keyframes(peak_change: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Each keyframe codes a frozen picture afresh, which shows as one small pulse."""
    still = np.pad(peak_change < 1.2, 1, constant_values=True)
    return still[1:-1] | (still[:-2] & still[2:] & (peak_change < 12))


def _still_runs(change: NDArray[np.float32], still: NDArray[np.bool_]) -> Rows:
    """For each run of unchanging samples, its length and the change on either side of it.

    A frozen picture stops dead and starts with a jump, or never moves at all; a quiet scene dies down.
    """
    count, index = len(still), np.arange(len(still))
    before = np.maximum.accumulate(np.where(still, -1, index))
    after = np.minimum.accumulate(np.where(still, count, index)[::-1])[::-1]
    beside = np.append(change, [5.0])  # at index -1 or `count`: the take's own ends count as a jump
    length = np.log1p(np.clip(after - before - 1, 0, LONGEST_RUN))
    return [length, still * beside[before], still * beside[after]]
