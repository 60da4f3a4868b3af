"""How much of a PDF is read word for word, and what a long one and a scan cost.

Chromium prints documents of random words in one to three columns, with lists, and tables in four styles.
"""

import argparse
import io
import random
import resource
import shutil
import sys
import time
from collections import Counter

import pypdfium2
from playwright.sync_api import sync_playwright

from retrieval.parsing.isolation import parse_apart
from tests.support.browser import FLAGS

NOUNS = """refund order customer manager delivery parcel invoice payment approval office team finance claim receipt
travel hotel contract supplier notice request account balance review staff policy Friday London""".split()  # noqa: SIM905
WORDS = [*NOUNS, "the", "a", "of", "to", "and", "in", "for", "with", "by", "within", "unless", "must", "never", "30"]
NAMES = ["Plan", "Fee", "Zone", "Days", "Owner", "Limit", "Notes", "Daily rate", "Code"]
TABLES = {
    "ruled": "td, th {border: 1px solid; padding: 3px 5px}",
    "underlined": "td, th {border-bottom: 1px solid #999; padding: 4px 9px}",
    "striped": "td, th {padding: 4px 9px} tr:nth-child(odd) {background: #eee}",
    "bare": "td, th {padding: 2px 9px}",
}


class Document:
    def __init__(self, seed, parts):
        self.pick = pick = random.Random(seed)
        self.columns, self.expected = pick.choice([1, 1, 2, 2, 2, 3]), []
        makers = pick.choices([self.heading, self.paragraph, self.items, self.table], [12, 48, 15, 25], k=parts)
        size = pick.choice([9, 10, 11]) if self.columns < 3 else 8.5
        self.html = f"""<!doctype html><style>
            body {{font: {size}pt/{pick.choice([1.15, 1.2, 1.35, 1.5])} {pick.choice(["serif", "sans-serif"])}}}
            div {{columns: {self.columns}; gap: {pick.choice([16, 24, 36])}px}}
            div {{text-align: {pick.choice(["left", "justify"])}}}
            table {{border-collapse: collapse; margin: 14px 0; break-inside: avoid}}
            td, th {{vertical-align: {pick.choice(["top", "top", "middle"])}}}
            {"".join(f".{name} {{{rules}}}" for name, rules in TABLES.items())}
        </style><h1>Policy</h1><div>{"".join(make() for make in makers)}</div>"""

    def words(self):
        return f"{self.pick.choice(NOUNS).title()} {' '.join(self.pick.choices(WORDS, k=self.pick.randint(5, 22)))}."

    def sentences(self):
        made = [self.words() for _ in range(self.pick.randint(2, 4))]
        self.expected += [(f"Sentences in {self.columns} column(s)", sentence) for sentence in made]
        return made

    def heading(self):
        return f"<h3>{self.name()}</h3>"

    def paragraph(self):
        return f"<p>{' '.join(self.sentences())}</p>"

    def items(self):
        tag = self.pick.choice(["ul", "ol"])
        return f"<{tag}><li>{'<li>'.join(self.sentences())}</{tag}>"

    def name(self):
        return " ".join(self.pick.choices(NOUNS, k=self.pick.randint(1, 2))).capitalize()

    def amount(self):
        return self.pick.choice([f"{self.pick.randint(1, 999)}", f"${self.pick.randint(100, 999999) / 100:,.2f}"])

    def table(self):
        pick = self.pick
        names, style = pick.sample(NAMES, pick.randint(2, 6 // self.columns)), pick.choice(list(TABLES))
        kinds = [self.amount] * 3 + [self.name] + [self.words] * (self.columns == 1 and len(names) < 5)
        makers, side = [self.name, *pick.choices(kinds, k=len(names) - 1)], pick.choice(["left", "right"])
        rows = [[make() for make in makers] for _ in range(pick.randint(2, 7))]
        self.expected += [(f"Rows of {style} tables", " | ".join(map("{}: {}".format, names, row))) for row in rows]
        sides = [side if make == self.amount else "left" for make in makers]
        cells = (
            "".join(f"<{tag} align={side}>{cell}" for side, cell in zip(sides, row, strict=True))
            for tag, row in [("th", names), *(("td", row) for row in rows)]
        )
        return f"<table class={style} {pick.choice(['', 'width=100%'])}><tr>{'<tr>'.join(cells)}</table>"

    def printed(self, page):
        page.set_content(self.html)
        return page.pdf(print_background=True, margin=dict.fromkeys(["top", "right", "bottom", "left"], "1in"))


def read(content):
    return parse_apart("a.pdf", content, seconds=600, megabytes=1500, tell=None)


def scanned(content, seed):
    """At 200 dots an inch, up to a degree askew."""
    pages = (page.render(200 / 72).to_pil() for page in pypdfium2.PdfDocument(content))
    first, *rest = (page.rotate(random.Random(seed).uniform(-1, 1), 3, fillcolor="white") for page in pages)
    first.save(buffer := io.BytesIO(), "PDF", save_all=True, append_images=rest, resolution=200)
    return buffer.getvalue()


def score(title, files):
    """A sentence or row counts only if it is found whole."""
    found, total, pages, started = Counter(), Counter(), 0, time.perf_counter()
    for document, content in files:
        text = " ".join(block.text for block in read(content).blocks)
        pages += len(pypdfium2.PdfDocument(content))
        for kind, expected in document.expected:
            total[kind] += 1
            found[kind] += expected in text
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{title}: {pages} pages in {time.perf_counter() - started:.0f} s; largest reader so far {peak:.0f} MB")
    for kind in sorted(total):
        print(f"  {kind}: {found[kind]:,} of {total[kind]:,}")


def run(options):
    documents = [Document(seed, 16) for seed in range(options.seed, options.seed + options.documents)]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        files = [(document, document.printed(page)) for document in documents]
        long, parts = pypdfium2.PdfDocument.new(), iter(files * 500)
        while len(long) < 500:
            long.import_pages(pypdfium2.PdfDocument(next(parts)[1]))
        while len(long) > 500:
            long.del_page(500)
        long.save(buffer := io.BytesIO())
        score("One long file", [(Document(0, 0), buffer.getvalue())])
        score("Printed", files)
        scans = [(document, scanned(content, seed)) for seed, (document, content) in enumerate(files[: options.scans])]
        score("Scanned", scans)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=100)
    parser.add_argument("--scans", type=int, default=15, help="How many of them are also read as scans.")
    parser.add_argument("--seed", type=int, default=1000)
    run(parser.parse_args())
