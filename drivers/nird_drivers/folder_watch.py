"""Finds the files of a folder tree that have changed, by looking: a share sends no events.

A round looks at the places that changed last and at a slice of all the others, so that its cost
does not grow with the tree.
"""

import os
import time
from collections import Counter, OrderedDict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from nird_drivers.errors import InstrumentError

RECENT_FILES = 32
SLICE = 250
# FAT and some shares keep times to 2 s, so a second write can leave size and time as they were.
SECOND_LOOK_S = 3.0
# A file whose time is further from ours than any wrong zone explains is not being written.
_LONG_AGO_S = 2 * 86400


class Stamp(NamedTuple):
    modified_ns: int
    changed_ns: int
    size: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


class _Known:
    """Paths with the stamps that they last had, visited in turn."""

    def __init__(self) -> None:
        self.stamps: OrderedDict[Path, Stamp | None] = OrderedDict()
        self._second_look_s: dict[Path, float] = {}  # soonest first

    def next_slice(self, everything: bool) -> list[Path]:
        paths = list(islice(self.stamps, None if everything else SLICE))
        for path in paths:
            self.stamps.move_to_end(path)
        return paths

    def look_again(self, path: Path) -> None:
        self._second_look_s.pop(path, None)
        self._second_look_s[path] = time.monotonic() + SECOND_LOOK_S

    def take_due(self) -> list[Path]:
        now_s, due_s = time.monotonic(), self._second_look_s
        paths = list(takewhile(lambda path: due_s[path] <= now_s, due_s))
        for path in paths:
            del due_s[path]
        return paths

    def has_changed(self, path: Path) -> bool:
        """Raises OSError, and the path then counts as changed when it is next seen."""
        before, self.stamps[path] = self.stamps.get(path), None
        stamp = self.stamps[path] = Stamp.of(path.stat())
        if stamp != before and abs(time.time() - stamp.modified_ns / 1e9) < _LONG_AGO_S:
            self.look_again(path)
        return stamp != before


class FolderWatch:
    def __init__(self, root: Path, suffixes: Collection[str]) -> None:
        self._root, self._suffixes = root, tuple(suffixes)
        self._folders, self._files = _Known(), _Known()
        self._names: dict[Path, set[str]] = {}  # what each folder held when it was last listed
        self._recent: dict[Path, None] = {}  # oldest first
        self._device: int | None = None
        self._visits: Counter[Path] = Counter()
        self.closed_folders: dict[Path, str] = {}  # with the reason
        self.require_root()

    def require_root(self) -> None:
        try:
            device = self._root.stat().st_dev
            os.scandir(self._root).close()
        except OSError as error:
            raise InstrumentError(
                f"Cannot read the folder {self._root}: {error.strerror}. Check that it exists, "
                "that its share is mounted, and that nird's user may read it."
            ) from error
        before, self._device = self._device, device
        if before not in (None, device):
            raise InstrumentError(
                f"The folder {self._root} is now on another device: its share was unmounted or "
                "mounted again."
            )

    def look_again(self, file: Path) -> None:
        """Give the file again in a few seconds, even if it seems unchanged."""
        self._files.look_again(file)

    def changes(self, also: Iterable[Path], everything: bool = False) -> Iterator[Path | None]:
        """One round: new and changed files, oldest first. None marks a point to pause at."""
        new_files: list[Path] = []
        yield from self._list_folders(new_files, everything)
        wanted = {*also, *self._files.take_due()}
        found = []
        for file in {*wanted, *new_files, *self._recent, *self._files.next_slice(everything)}:
            try:
                changed = self._files.has_changed(file)
            except OSError as error:
                changed = False
                wanted.add(file)  # its reader learns what is wrong
                if isinstance(error, FileNotFoundError):
                    self._forget(file, self._files)
            if changed or file in wanted:
                stamp = self._files.stamps.get(file)
                found.append((stamp.modified_ns if stamp else 0, file, changed))
            yield None
        for _, file, changed in sorted(found):
            if changed:
                self._recent.pop(file, None)
                self._recent[file] = None
                if len(self._recent) > RECENT_FILES:
                    del self._recent[next(iter(self._recent))]
            yield file

    def _list_folders(self, new_files: list[Path], everything: bool) -> Iterator[None]:
        in_turn = self._folders.next_slice(everything)
        wanted = set(self._folders.take_due())
        recent = {self._root, *(file.parent for file in self._recent)}
        # Not every share updates a folder's time, so each is also listed now and then: a large
        # one seldom.
        for folder in {*recent, *in_turn}:
            self._visits[folder] += 1
            if everything or self._visits[folder] * SLICE >= len(self._names.get(folder, ())):
                del self._visits[folder]
                wanted.add(folder)
        waiting = list({*wanted, *recent, *in_turn})
        while waiting:
            folder = waiting.pop()
            try:
                if self._folders.has_changed(folder) or folder in wanted:
                    yield from self._list(folder, waiting, new_files)
            except FileNotFoundError:
                self._forget(folder, self._folders)
            except OSError as error:
                self._folders.stamps[folder] = None
                self.closed_folders[folder] = str(error.strerror)
            yield None

    def _list(self, folder: Path, new_folders: list[Path], new_files: list[Path]) -> Iterator[None]:
        before, names = self._names.get(folder, set()), set()
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name in before:
                    names.add(entry.name)
                elif entry.is_dir(follow_symlinks=False):
                    names.add(entry.name)
                    new_folders.append(folder / entry.name)
                elif entry.name.lower().endswith(self._suffixes) and entry.is_file():
                    names.add(entry.name)
                    new_files.append(folder / entry.name)
                yield None
        self._names[folder] = names
        self.closed_folders.pop(folder, None)

    def _forget(self, path: Path, known: _Known) -> None:
        """It may come back with a share, so its folder must be listed afresh."""
        known.stamps.pop(path, None)
        self._recent.pop(path, None)
        self._names.pop(path, None)
        self._names.get(path.parent, set()).discard(path.name)
        if path.parent in self._folders.stamps:
            self._folders.stamps[path.parent] = None
