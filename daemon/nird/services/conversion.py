"""Files of spectra as the commands take them: several at once, or a folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nird_drivers.formats import ReadOptions, SpectraTable, read_blocks
from nird_drivers.formats.combine import list_files, named_after
from nird_drivers.formats.writing import table_text

Tell = Callable[[str], None]


def read_files(
    paths: Sequence[Path], options: ReadOptions, tell: Tell, leave_out: Iterable[Path] = ()
) -> Iterator[tuple[Path, list[SpectraTable]]]:
    """Each file with its blocks. What a reader had to assume is told."""
    files = list_files(paths, leave_out)
    for path in files:
        blocks = read_blocks(path, options)
        for note in dict.fromkeys(note for block in blocks for note in block.notes):
            tell(f"{path}: {note}.")
        yield (
            path,
            [named_after(block, path) for block in blocks] if files != [paths[0]] else blocks,
        )


def convert_files(paths: Sequence[Path], options: ReadOptions, tell: Tell) -> str:
    """One CSV table for all the files, or an error: never a part that could pass for the whole."""
    files = read_files(paths, replace(options, keep_alarms=True), tell)
    blocks = [block for _, found in files for block in found]
    text = table_text(blocks, tell)
    for block in blocks:
        for row, alarm in enumerate(block.alarms):
            if alarm:
                tell(f"{block.origin.row(row)}: marked {alarm}, so no model will take it.")
    return text
