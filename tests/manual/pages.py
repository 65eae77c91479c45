"""The manual as Markdown tokens."""

from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
TOPICS = sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))
PAGES = ["README.md", "CHANGELOG.md", *TOPICS]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def blocks(page):
    return [token for token in tokens(page) if token.type in ("fence", "code_block")]


def inline(page, *types):
    return [child for token in tokens(page) for child in token.children or () if child.type in types]
