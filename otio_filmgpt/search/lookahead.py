"""What each choice costs in the end.

The search takes one shot at a time, but a shot cannot be taken back: one that ends just before a camera
dies, or just before the next person speaks, forces a bad one after it. A backward pass finds the best that
can still be done from every frame, so that each choice can be charged with all that it gives up.
"""

import numpy as np
from numpy.typing import NDArray

_BROKEN_LIMIT = 200.0  # nats for a shot that is too short or too long: only where nothing else will do


class Lookahead:
    def __init__(
        self,
        merit: NDArray[np.floating],
        allowed: NDArray[np.bool_],
        moment: NDArray[np.floating],
        shortest: int,
        longest: int,
    ) -> None:
        """`merit` and `allowed` are [cameras, frames], and every frame must allow some camera.

        `moment` [frames] is the merit of a cut before each frame. All merit is in nats.
        """
        cameras, frames = merit.shape
        self.frames, self._moment, self._shortest, self._longest = frames, moment, shortest, longest
        self._shown = np.pad(np.cumsum(merit, axis=1, dtype=np.float64), ((0, 0), (1, 0)))
        self._changes = np.append(np.flatnonzero(np.diff(allowed, axis=1).any(axis=0)) + 1, frames)
        barred = np.where(allowed, frames, np.arange(frames))
        self._last = np.minimum.accumulate(barred[:, ::-1], axis=1)[:, ::-1]  # how far a shot may run
        # [cameras, frames + 1]: the best total if this camera has shown all before this frame, and ends here.
        self._ending = np.full((cameras, frames + 1), -np.inf)
        self._ending[:, frames] = self._shown[:, frames]
        # No shot can start and end within one block, and what is allowed holds throughout it.
        block = min(shortest, longest - shortest + 1)
        edges = np.union1d(np.arange(0, frames, block), self._changes)
        for start, end in zip(edges[-2::-1], edges[:0:-1], strict=True):
            best = np.stack([self._best_endings(camera, start, end) for camera in range(cameras)])
            onward = best - self._shown[:, start:end]
            second, first = np.sort(onward, axis=0)[-2:]
            switching = np.where(onward == first, second, first) + moment[start:end]
            self._ending[:, start:end] = self._shown[:, start:end] + np.maximum(
                switching, onward - _BROKEN_LIMIT
            )

    def totals(self, start: int, camera: int) -> NDArray[np.float64]:
        """[longest + 1]: the best merit from `start` on, if this camera is shown for so many frames."""
        totals = np.full(self._longest + 1, -np.inf)
        reach = min(self._last[camera, start] - start, self._longest)
        lengths = np.arange(self._shortest, reach + 1)
        totals[lengths] = self._ending[camera, start + lengths]
        if reach:
            for end in self._short_ends(start, camera):
                totals[end - start] = max(totals[end - start], self._ending[camera, end] - _BROKEN_LIMIT)
        return totals - self._shown[camera, start]

    def choices(self, start: int, on_screen: int | None) -> NDArray[np.float64]:
        """[cameras, longest + 1]: every camera's totals. Staying on the one on screen breaks a limit."""
        totals = np.stack([self.totals(start, camera) for camera in range(len(self._shown))])
        if on_screen is not None:
            totals[on_screen] -= _BROKEN_LIMIT + self._moment[start]
        return totals

    def best(self) -> tuple[list[int], list[int]]:
        """The cut with the most merit: each shot's camera, and each one's first frame followed by the end."""
        cameras, edges = list[int](), [0]
        while edges[-1] < self.frames:
            totals = self.choices(edges[-1], cameras[-1] if cameras else None)
            camera, frames = divmod(int(totals.argmax()), totals.shape[1])
            cameras.append(camera)
            edges.append(edges[-1] + frames)
        return cameras, edges

    def _short_ends(self, start: int, camera: int) -> NDArray[np.int64]:
        """A shot may be short only in order to end where the choice of cameras changes."""
        reach = min(start + self._shortest - 1, self._last[camera, start])
        return self._changes[slice(*np.searchsorted(self._changes, [start, reach], "right"))]

    def _best_endings(self, camera: int, start: int, end: int) -> NDArray[np.float64]:
        """For each start in a block, the most that `_ending` reaches among the shot's legal ends."""
        count, last = end - start, self._last[camera, start]
        best = np.full(count, -np.inf)
        if last == start:
            return best
        ending = self._ending[camera, : last + 1]
        # Each start's window is the tail of the first start's, and a head of what lies beyond that.
        tail = np.maximum.accumulate(ending[start + self._shortest : start + self._longest + 1][::-1])[::-1]
        best[: len(tail)] = tail[:count]
        head = np.maximum.accumulate(ending[start + self._longest + 1 : end + self._longest])
        if len(head):
            best[1:] = np.maximum(best[1:], head[np.minimum(np.arange(count - 1), len(head) - 1)])
        for change in self._short_ends(end - 1, camera):
            near = change - np.arange(start, end) < self._shortest
            best[near] = np.maximum(best[near], ending[change] - _BROKEN_LIMIT)
        return best
