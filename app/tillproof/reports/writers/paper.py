"""A4 pages to set a report on. Text is wrapped first, so that its height is known."""

import logging
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files

from fpdf import FPDF
from fpdf.fonts import TTFFont

from tillproof.reports.text import one_line

Colour = tuple[int, int, int]
INK, MUTED, LINE, WASH = (20, 25, 34), (86, 96, 112), (225, 229, 235), (244, 246, 249)
ACCENT = (36, 80, 200)
# In millimetres.
LEFT, WIDTH, TOP, BOTTOM = 20.0, 170.0, 20.0, 274.0
MOST_CHARACTERS = 600
MISSING = "\N{BALLOT BOX}"
_FONTS = files("font_source_sans_pro") / "files"
_LEADING_MM_A_POINT = 0.47

# It would log dozens of lines for each font of each file.
logging.getLogger("fontTools").setLevel(logging.WARNING)


@dataclass(frozen=True)
class Style:
    points: float = 10
    colour: Colour = INK
    bold: bool = False
    right: bool = False

    @property
    def leading(self) -> float:
        return self.points * _LEADING_MM_A_POINT


@dataclass(frozen=True)
class Block:
    """Text that has been wrapped to a width."""

    lines: Sequence[str]
    width: float
    style: Style

    @property
    def height(self) -> float:
        return len(self.lines) * self.style.leading


def height_of(row: Sequence[Block]) -> float:
    return max(block.height for block in row)


class Paper(FPDF):
    def __init__(self, foot: str) -> None:
        super().__init__(format="A4")
        self.foot = foot
        self.lacks_characters = False
        self.set_auto_page_break(False)
        for style, weight in (("", "Regular"), ("B", "Semibold")):
            self.add_font("sans", style, str(_FONTS / f"SourceSansPro-{weight}.ttf"))
        self._drawable = {
            chr(code) for it in self.fonts.values() if isinstance(it, TTFFont) for code in it.cmap
        }
        self.turn()

    def turn(self) -> None:
        self.add_page()
        self.y = TOP

    def footer(self) -> None:
        self.rule(BOTTOM + 5)
        self.put(self.block(self.foot, Style(8, MUTED), WIDTH - 15), LEFT, BOTTOM + 7)
        self.put(self.block(f"Page {self.page}", Style(8, MUTED, right=True)), LEFT, BOTTOM + 7)

    def need(self, height: float) -> bool:
        """Turn the page unless this much room is left on it. True if it turned."""
        if turning := self.y + height > BOTTOM and self.y > TOP:
            self.turn()
        return turning

    def block(self, text: str, style: Style, width: float = WIDTH) -> Block:
        self._use(style)
        return Block(list(self._wrapped(self._in_our_font(text), width)), width, style)

    def put(self, block: Block, x: float, y: float) -> None:
        self._use(block.style)
        for number, line in enumerate(block.lines):
            indent = block.width - self.get_string_width(line) if block.style.right else 0
            self.text(x + indent, y + (number + 0.75) * block.style.leading, line)

    def row(self, *blocks: Block, x: float = LEFT, gap: float = 4, after: float = 0) -> None:
        """Set blocks side by side below what is there, on a new page if need be."""
        self.need(height_of(blocks))
        for block in blocks:
            self.put(block, x, self.y)
            x += block.width + gap
        self.y += height_of(blocks) + after

    def paragraph(self, text: str, style: Style, *, after: float = 2) -> None:
        self.row(self.block(text, style), after=after)

    def panel(self, colour: Colour, height: float, x: float = LEFT, width: float = WIDTH) -> None:
        """A background for what comes next."""
        self.set_fill_color(*colour)
        self.rect(x, self.y, width, height, style="F")

    def rule(self, y: float) -> None:
        self.set_draw_color(*LINE)
        self.set_line_width(0.2)
        self.line(LEFT, y, LEFT + WIDTH, y)

    def _use(self, style: Style) -> None:
        self.set_font("sans", "B" if style.bold else "", style.points)
        self.set_text_color(*style.colour)

    def _in_our_font(self, text: str) -> str:
        whole = unicodedata.normalize("NFC", one_line(text, MOST_CHARACTERS))
        return "".join(it if it in self._drawable else self._stand_in(it) for it in whole)

    def _stand_in(self, character: str) -> str:
        if unicodedata.category(character) == "Cf":
            return ""
        if self._drawable.issuperset(plainer := unicodedata.normalize("NFKC", character)):
            return plainer
        self.lacks_characters = True
        return MISSING

    def _wrapped(self, text: str, width: float) -> Iterator[str]:
        widths = {character: self.get_string_width(character) for character in set(text)}
        line, used = "", 0.0
        for character in text:
            if used + widths[character] > width and character != " ":
                full, space, rest = line.rpartition(" ")
                yield full if space else line
                line = rest if space else ""
                used = sum(widths[it] for it in line)
            line += character
            used += widths[character]
        yield line
