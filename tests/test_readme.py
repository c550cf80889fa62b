"""The README's examples, as they are written there, with a scripted model. And the links of every page."""

import re
import shlex
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from omnitool.cli import main
from tests.support.model_server import act, click, done, expect, key, write

ROOT = Path(__file__).resolve().parents[1]
_NOT_OURS = {"tmp", "dist"}


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def examples(language):
    return [token.content for token in tokens(ROOT / "README.md") if token.type == "fence" and token.info == language]


def test_the_examples_do_a_task_learn_it_and_play_it_over_rows(model, sandbox, parser_url, monkeypatch, capsys):
    def succeeds(words):
        with pytest.raises(SystemExit) as ending:
            main(words)
        printed = capsys.readouterr()
        assert not ending.value.code, printed
        return printed.out

    for name, value in (model.settings | {"parser_url": parser_url}).items():
        monkeypatch.setenv(f"OMNITOOL_{name.upper()}", value)
    model.replies = [
        act(click("Editor")),
        act(write("Buy milk"), key("ctrl+s"), expect("Save As"), write("note.txt", target="Name", enter=True), done()),
        act(done()),  # the Python example finds the note saved
    ]
    lines = [shlex.split(line, comments=True) for block in examples("sh") for line in block.splitlines()]
    run, learn, play = (words[1:] for words in lines if words[:1] == ["omnitool"])
    (program,) = examples("python")
    succeeds(["sandbox", "start"])

    succeeds(run)
    assert (sandbox.places.home / "note.txt").read_text() == "Buy milk"
    (folder,) = Path("tmp/outputs").iterdir()

    exec(program, {})
    assert re.fullmatch(r"done .* tmp/outputs/\S+\n", capsys.readouterr().out.replace(f"{Path.cwd()}/", ""))

    # Verifying would take as long as the playing below, and show the same.
    learned = succeeds([*(word.replace("RUN_FOLDER", str(folder)) for word in learn), "--no-verify"])
    assert "Parameters: text, name." in learned
    Path("notes.csv").write_text("text,name\nCall Zoë,call.txt\n", encoding="utf-8")
    succeeds(play)
    assert (sandbox.places.home / "call.txt").read_text(encoding="utf-8") == "Call Zoë"
    assert len(model.requests) == 3


def pages():
    folders = [path for path in ROOT.glob("[!.]*/") if path.name not in _NOT_OURS]
    return [*ROOT.glob("*.md"), *(page for folder in folders for page in folder.rglob("*.md"))]


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [link for child in inline if (link := child.attrGet("href") or child.attrGet("src"))]


def anchors(page):
    """The headings' names as GitHub makes them: a second one of the same name gets -1."""
    parsed, names = tokens(page), []
    for opening, heading in pairwise(parsed):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            names.append(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-"))
    return {name + (f"-{n}" if (n := names[:index].count(name)) else "") for index, name in enumerate(names)}


def test_every_relative_link_and_anchor_resolves():
    known, broken, checked = {page: anchors(page) for page in pages()}, [], 0
    for page in known:
        for link in links(page):
            url = urlsplit(link)
            if url.scheme:
                continue
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            checked += 1
            if not target.exists() or (url.fragment and unquote(url.fragment) not in known.get(target, ())):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert checked > 100
    assert not broken
