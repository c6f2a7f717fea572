"""What the manual points to exists."""

import re

import pytest

from tests.support.needs import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("examples/*/README.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", prose(REPOSITORY / "README.md")))
    assert listed == {page.name for page in REPOSITORY.glob("docs/*.md")}


def test_the_source_names_only_pages_that_exist():
    source = "\n".join(file.read_text(encoding="utf-8") for file in REPOSITORY.glob("src/**/*.py"))
    named = set(re.findall(r"\bdocs/[\w-]+\.md", source))
    assert named
    assert [name for name in named if not (REPOSITORY / name).exists()] == []
