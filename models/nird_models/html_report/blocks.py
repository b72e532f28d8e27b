"""What a section is made of. All but `Picture.svg` is plain text, which the page escapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, TypeAlias

Mark: TypeAlias = Literal["line", "dash", "dot", "diamond", "ring", "bar"]


class Key(NamedTuple):
    label: str
    colour: str
    mark: Mark


@dataclass(frozen=True)
class Picture:
    kind: ClassVar[str] = "picture"

    title: str
    x_title: str
    y_title: str
    svg: str
    keys: Sequence[Key]
    caption: str
    wide: bool


class Cell(NamedTuple):
    text: str
    tone: Literal["right", "wrong", "faint"]


@dataclass(frozen=True)
class Table:
    """The first column heads its row. The others hold numbers, except for `text_columns`."""

    kind: ClassVar[str] = "table"

    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    footnotes: Sequence[str] = ()
    text_columns: Sequence[int] = ()
    marked_row: int | None = None
    wide: bool = False


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar[str] = "paragraph"

    text: str


Block: TypeAlias = Picture | Table | Paragraph
