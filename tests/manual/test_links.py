"""Links lead somewhere, and every page and public name can be found."""

import re
from itertools import pairwise

import pytest

import prudent
from tests.manual.pages import PAGES, ROOT, TOPICS, blocks, inline, tokens


def links(page):
    return [token.attrs.get("href") or token.attrs["src"] for token in inline(page, "link_open", "image")]


def anchors(page):
    """As GitHub makes them from headings."""
    titles = [text.content for opening, text in pairwise(tokens(page)) if opening.type == "heading_open"]
    return {
        re.sub(r"[^\w -]", "", re.sub(r"\]\(.*?\)", "", title)).lower().replace(" ", "-") for title in titles
    }


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = (ROOT / page).parent / path if path else ROOT / page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    assert not [link for link in links(page) if not link.startswith("https://") and not resolves(link, page)]


def test_the_readme_lists_every_page():
    assert not set(TOPICS) - set(links("README.md"))


def test_every_public_name_is_in_the_manual():
    code = [token.content for page in TOPICS for token in (*inline(page, "code_inline"), *blocks(page))]
    words = set(re.findall(r"\w+", " ".join(code)))
    public = [*prudent.__all__, *prudent.theory.__all__, *prudent.plot.__all__]
    assert not [name for name in public if name not in words]


def test_the_architecture_names_every_package():
    packages = {path.parent.name for path in ROOT.glob("src/prudent/*/__init__.py")}
    assert not packages - {span.content for span in inline("docs/architecture.md", "code_inline")}
