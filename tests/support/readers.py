"""The real readers, with a stand-in for what a later edition of them, or OCR, would make of a file."""

from dataclasses import replace

import pytest

from retrieval import parsing
from retrieval.parsing import editions


class Readers:
    def __init__(self, monkeypatch):
        self.monkeypatch, self.parse = monkeypatch, parsing.parse
        self.read = []
        self.words, self.warnings, self.ocr, self.is_cut_short = ("", ""), [], False, False
        self.meanwhile = lambda name, progress: None
        monkeypatch.setattr(parsing, "parse", self)

    def __call__(self, name, content, progress=None, **limits):
        self.read.append(name)
        self.meanwhile(name, progress)
        parsed = self.parse(name, content, **limits)
        parsed.blocks = [replace(each, text=each.text.replace(*self.words), ocr=self.ocr) for each in parsed.blocks]
        parsed.warnings, parsed.is_cut_short = list(self.warnings), self.is_cut_short
        return parsed

    def improve(self, wrong="", right=""):
        self.monkeypatch.setattr(editions, "EDITION", editions.EDITION + 1)
        self.words, self.read = (wrong, right), []

    def fail(self, cause):
        def refuse(name, progress):
            raise parsing.Unreadable(cause)

        self.meanwhile = refuse

    def recover(self):
        self.meanwhile = lambda name, progress: None


@pytest.fixture
def readers(monkeypatch):
    return Readers(monkeypatch)
