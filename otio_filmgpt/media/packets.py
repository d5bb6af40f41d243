"""Which of a picture stream's packets must be decoded to reach the frames that were asked for."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import av

REORDER_PACKETS = 16  # the furthest that H.264 moves a picture from its place
_LONGEST_GROUP = 600  # packets; a longer group of pictures is decoded as it comes, not held in memory


@dataclass(frozen=True)
class Planned:
    packet: av.Packet
    shown: bool  # one of the frames asked for is this picture
    after_gap: bool = False  # packets before this keyframe were passed over


def mark_shown(packets: Iterable[av.Packet], slot: Callable[[int], int], slots: int) -> Iterator[Planned]:
    """Mark each packet whose picture is on screen at one of the frames asked for.

    `slots` frames were asked for, and `slot` maps a timestamp to the first of them that could show that
    picture. It does show it unless a later picture maps to the same one. Reading stops soon after the last.
    """
    ahead: deque[av.Packet] = deque()
    latest: dict[int, int] = {}  # slot: the greatest timestamp seen in it
    beyond = 0

    def judged() -> Planned:
        packet = ahead.popleft()
        if packet.pts is None:
            return Planned(packet, True)
        index = slot(packet.pts)
        return Planned(packet, index < slots and packet.pts == latest.get(index))

    for packet in packets:
        if packet.pts is not None and not packet.is_discard:
            index = slot(packet.pts)
            latest[index] = max(latest.get(index, packet.pts), packet.pts)
            beyond += index == slots
        ahead.append(packet)
        if len(ahead) > REORDER_PACKETS:
            yield judged()
        if beyond > REORDER_PACKETS:
            break
    while ahead:
        yield judged()


def without_unused_groups(marked: Iterable[Planned]) -> Iterator[Planned]:
    """Each group of pictures as far as its last shown one, and whatever that one may refer to."""
    held: list[Planned] = []  # not needed so far, though the next group may lean on them
    gap = False  # before `held`
    for group, whole in _groups(marked):
        key = group[0].packet
        # In an open group, pictures that play before the keyframe refer to the group before it.
        leans = not key.is_keyframe or any(
            each.shown and (each.packet.pts or 0) < (key.pts or 0) for each in group
        )
        if not leans:
            gap, held = gap or bool(held), []
        held += group
        count = max((at + 1 for at, each in enumerate(held) if each.shown), default=0) if whole else len(held)
        if count:
            yield Planned(held[0].packet, held[0].shown, gap)
            yield from held[1:count]
            gap, held = False, held[count:]


def groups_of(packets: Iterable[av.Packet]) -> Iterator[list[av.Packet]]:
    """From each keyframe to the next."""
    group: list[av.Packet] = []
    for packet in packets:
        if packet.is_keyframe and group:
            yield group
            group = []
        if packet.is_keyframe or group:
            group.append(packet)
    if group:
        yield group


def _groups(marked: Iterable[Planned]) -> Iterator[tuple[list[Planned], bool]]:
    """From one keyframe to the next, and whether the group ends there."""
    group: list[Planned] = []
    for each in marked:
        if group and (each.packet.is_keyframe or len(group) == _LONGEST_GROUP):
            yield group, each.packet.is_keyframe
            group = []
        group.append(each)
    if group:
        yield group, True
