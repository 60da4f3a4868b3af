"""Scans and photos, as files of their own or inside a document."""

from retrieval.parsing.blocks import Parsed


def add_picture(parsed: Parsed, content: bytes) -> None:
    if (warning := "A picture was not read.") not in parsed.warnings:
        parsed.warnings.append(warning)
