"""Scans and photos, as files of their own or inside a document."""

import hashlib
import io
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby

from PIL import Image, ImageOps, ImageSequence

from retrieval.parsing import progress
from retrieval.parsing.blocks import Parsed, Unreadable
from retrieval.parsing.layout.order import reading_order
from retrieval.parsing.layout.sheet import UNREADABLE, Box, Item, Line, Sheet
from retrieval.parsing.layout.writing import Page, write

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP")
LONGEST_SIDE = 2400
_LARGEST_ICON = 300
_TYPE_SIZE = 10
_MOST_PIXELS = 150_000_000

FIGURE = "Pictures and drawings{} were not read, apart from the words in them."
ILLEGIBLE = "Some text{} could not be made out, and was left out. OCR reads print in Latin, Chinese or Japanese script."
LATE = "The time for reading a file ran out, so the pictures and scans{} were not read."


@dataclass
class Losses:
    """What was not read, as one warning for each cause. A cause is a sentence with a place for the pages."""

    pages: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    def note(self, cause: str, page: int | None) -> None:
        self.pages[cause] |= {page} if page else set()

    @property
    def warnings(self) -> list[str]:
        return [cause.format(_on(sorted(pages))) for cause, pages in self.pages.items()]


def _on(pages: list[int]) -> str:
    runs = [[page for _, page in run] for _, run in groupby(enumerate(pages), lambda each: each[1] - each[0])]
    listed = ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f" on page{'s' * (len(pages) > 1)} {listed}" if pages else ""


def parse(content: bytes) -> Parsed:
    picture, parsed, losses = _opened(content), Parsed(), Losses()
    count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
    pages = []
    for number, frame in zip(range(1, count + 1), ImageSequence.Iterator(picture), strict=False):
        progress.report(f"Reading page {number} of {count} with OCR")
        page = number if count > 1 else None
        pages.append(Page(page, read_items(_on_white(frame), losses, page)))
    write(parsed, pages)
    parsed.warnings += losses.warnings
    refuse_if_unread(parsed, losses)
    return parsed


def refuse_if_unread(parsed: Parsed, losses: Losses) -> None:
    """A file whose text could not be read is not an empty one."""
    if not parsed.blocks and losses.pages.keys() - {FIGURE}:
        raise Unreadable(" ".join(losses.warnings))


def add_picture(parsed: Parsed, content: bytes) -> None:
    """A picture inside a document. An icon is passed over, and so is one that was there before."""
    if (digest := hashlib.sha256(content).hexdigest()) in parsed._pictures:
        return
    parsed._pictures.add(digest)
    losses = Losses()
    try:
        picture = _opened(content)
        if max(picture.size) <= _LARGEST_ICON or min(picture.size) < 16:
            return
        progress.report(f"Reading picture {len(parsed._pictures)} with OCR")
        items = read_items(_on_white(picture), losses, parsed.page)
    except (OSError, SyntaxError, ValueError, Unreadable):  # A drawing in EMF or SVG, or a damaged picture.
        losses.note("A picture or drawing{} is in a format that cannot be read.", parsed.page)
    else:
        write(parsed, [Page(parsed.page, as_inset(items))], is_inset=True)
    parsed.warnings += [warning for warning in losses.warnings if warning not in parsed.warnings]


def read_items(picture: Image.Image, losses: Losses, page: int | None, *, is_background: bool = False) -> list[Item]:
    """A background, on which the document has its own text, is no figure unless it has words too."""
    if progress.is_late():
        losses.note(LATE, page)
        return []
    from retrieval.parsing import ocr  # Loading it takes a second.

    scan = ocr.read_picture(picture)
    if scan.has_unreadable:
        losses.note(ILLEGIBLE, page)
    if scan.has_figure and (scan.sheet.words or not is_background):
        losses.note(FIGURE, page)
    items = reading_order(_in_points(scan.sheet)) if scan.sheet.words else []
    return [item for item in items if not _is_noise(item)]


def _is_noise(item: Item) -> bool:
    """What is left between many unreadable words cannot be trusted either."""
    text = item.text if isinstance(item, Line) else " ".join(cell for row in item.rows for cell in row)
    return text.count(UNREADABLE) * len(UNREADABLE) * 3 > len(text)


def as_inset(items: list[Item]) -> list[Item]:
    for line in items:
        if isinstance(line, Line):
            line.in_picture, line.in_margin = True, False
    return items


def _in_points(sheet: Sheet) -> Sheet:
    """As though its usual type had ten points, whatever the picture's resolution."""
    scale = _TYPE_SIZE / min(word.size for word in sheet.words)

    def scaled(box: Box) -> Box:
        return Box(*(edge * scale for edge in box))

    words = [word._replace(box=scaled(word.box), size=round(word.size * scale)) for word in sheet.words]
    return Sheet(scaled(sheet.box), words, list(map(scaled, sheet.rules)))


def _opened(content: bytes) -> Image.Image:
    Image.MAX_IMAGE_PIXELS = None
    picture = Image.open(io.BytesIO(content), formats=_FORMATS)
    picture.draft(None, (LONGEST_SIDE, LONGEST_SIDE))  # A JPEG can be unpacked at a fraction of its size.
    if picture.width * picture.height > _MOST_PIXELS:
        raise Unreadable(f"It has more than {_MOST_PIXELS // 10**6} million pixels. Save a smaller copy.")
    return picture


def _on_white(picture: Image.Image) -> Image.Image:
    picture = ImageOps.exif_transpose(picture)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB" if picture.mode != "1" else "L")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")
