"""A hook for mkdocs: brings the files that the manual links to outside `docs/` into the site, under `project/`.

Pages can then link to `../CHANGELOG.md` or a leaderboard, and work both in a checkout and on the site.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
LINK = re.compile(r"\[(?P<text>[^\[\]]*)\]\((?!\w+:)(?P<target>[^)#]+)(?P<anchor>#[^)]*)?\)")


def _address(path: Path) -> str:
    """Where a file of the repository stands in the site."""
    if path.is_relative_to(ROOT / "docs"):
        return path.relative_to(ROOT / "docs").as_posix()
    return f"project/{path.relative_to(ROOT).as_posix()}"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    unread = [Path(page.abs_src_path) for page in files.documentation_pages()]
    while unread:
        page = unread.pop()
        for link in LINK.finditer(page.read_text(encoding="utf-8")):
            path = (page.parent / link["target"]).resolve()
            if path.is_file() and not files.get_file_from_path(_address(path)):
                files.append(File.generated(config, _address(path), abs_src_path=str(path)))
                if path.suffix == ".md":
                    unread.append(path)
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def relinked(link: re.Match[str]) -> str:
        path = (Path(page.file.abs_src_path).parent / link["target"]).resolve()
        if path.is_dir():  # a site has no listings of folders
            return link["text"]
        if not path.exists():  # left for mkdocs to report
            return link[0]
        target = posixpath.relpath(_address(path), posixpath.dirname(page.file.src_uri) or ".")
        return f"[{link['text']}]({target}{link['anchor'] or ''})"

    return LINK.sub(relinked, markdown)
