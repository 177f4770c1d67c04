"""A hook for mkdocs: fills the two reference pages from the installed package."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from functools import cached_property

import griffe
from typer.main import get_command
from typer.testing import CliRunner

import cafabench
import cafabench.methods
import cafabench.metrics
from cafabench.cli import app


def on_page_markdown(markdown: str, **_: object) -> str:
    for marker, sections in (("<!-- commands -->", _commands), ("<!-- api -->", _api)):
        if marker in markdown:
            markdown = markdown.replace(marker, "\n\n".join(sections()))
    return markdown


def _commands(words: tuple[str, ...] = ()) -> Iterator[str]:
    """What `--help` prints, for the command that `words` name and for each one below it."""
    command = get_command(app)
    for word in words:
        command = command.commands[word]
    text = CliRunner().invoke(app, [*words, "--help"], prog_name="bench", terminal_width=100).output
    yield f"{'#' * max(2, len(words) + 1)} `{' '.join(('bench', *words))}`\n\n```text\n{text}```"
    for word in getattr(command, "commands", ()):
        yield from _commands((*words, word))


def _api() -> Iterator[str]:
    for package in (cafabench, cafabench.metrics, cafabench.methods):
        yield f"## `{package.__name__}`"
        yield from _docstring(package)
        members = {name: getattr(package, name) for name in package.__all__}
        functions = {name: member for name, member in members.items() if inspect.isfunction(member)}
        classes = {name: member for name, member in members.items() if inspect.isclass(member)}
        for name, member in (functions | classes).items():
            yield f"### `{name}`"
            yield from _described(name, member)


def _described(name: str, member: Callable[..., object]) -> Iterator[str]:
    """A function, or a class with its public members. A class that users only receive gets no signature."""
    if inspect.isfunction(member) or "Args:" in member.__doc__:
        yield f"```python\n{_signature(name, member)}\n```"
    yield from _docstring(member)
    for attribute, value in vars(member).items() if inspect.isclass(member) else ():
        if attribute == "__call__" or not attribute.startswith("_"):
            if inspect.isfunction(value):
                yield f"#### `{name}.{attribute}`"
                yield from _described(attribute, value)
            elif isinstance(value, property | cached_property) and value.__doc__:
                yield f"#### `{name}.{attribute}`"
                yield from _docstring(value)


def _signature(name: str, function: Callable[..., object]) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])
    return textwrap.fill(f"{name}{bare}", 88, subsequent_indent="    ", break_on_hyphens=False)


def _docstring(member: object) -> Iterator[str]:
    """A docstring in Google's style, as Markdown."""
    docstring = griffe.Docstring(inspect.getdoc(member) or "")
    for section in griffe.parse_google(
        docstring, returns_multiple_items=False, returns_named_value=False, warnings=False
    ):
        kind = section.kind.value
        if kind == "text":
            yield _with_examples_fenced(section.value)
        elif kind == "examples":
            yield from (_with_examples_fenced(text) for _, text in section.value)
        elif kind == "admonition":
            yield f"**{section.title}.** {section.value.contents}"
        elif kind in ("returns", "yields"):
            yield f"**{kind.capitalize()}.** {section.value[0].description}"
        else:
            yield f"**{kind.capitalize()}**"
            items = ((item.annotation if kind == "raises" else item.name, item.description) for item in section.value)
            yield "\n".join(f"- `{name}`: {' '.join(description.split())}" for name, description in items)


def _with_examples_fenced(text: str) -> str:
    return re.sub(
        r"^ *>>> .*(\n.+)*", lambda example: f"```pycon\n{textwrap.dedent(example[0])}\n```", text, flags=re.M
    )
