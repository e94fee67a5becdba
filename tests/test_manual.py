"""The manual's links resolve, and so do the references to it."""

import re
from urllib.parse import unquote

from markdown_it import MarkdownIt

from tests.commands import ROOT

DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*DOCS, ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "cache" / "README.md"]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    titles = [found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def local_links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    return [unquote(target) for target in targets if target and "://" not in target]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.is_file() and (not anchor or anchor in anchors(target))


def test_every_link_and_anchor_resolves():
    links = [(page, link) for page in PAGES for link in local_links(page)]
    assert links
    assert [(page.name, link) for page, link in links if not resolves(page, link)] == []


def test_the_readme_links_to_every_page():
    assert {f"docs/{page.name}" for page in DOCS} <= set(local_links(ROOT / "README.md"))


def test_the_code_names_only_pages_that_exist():
    folders = ("irm_core", "pages", "benchmarks", "scripts", "tests")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    texts = (file.read_text(encoding="utf-8") for file in [*files, ROOT / ".streamlit/config.toml"])
    named = {link for text in texts for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", text)}
    assert named
    assert [link for link in named if not resolves(ROOT / "README.md", link)] == []
