"""The risk rules on drawn screens, whose elements are given as a parser may get them wrong."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from omnitool.actions import Click, Code, Drag, Hold, Hover, Key, Open, Type
from omnitool.executor.risk import Move, Rules, Tier, judge
from omnitool.screen import Box, Element, Screen, Word

FONT = ImageFont.load_default(14)
GREY, WHITE, BLUE = "#d9d9d9", "white", "#3875d7"


class Picture:
    def __init__(self):
        self._image, self._elements = Image.new("RGB", (1000, 600), WHITE), []
        self._draw = ImageDraw.Draw(self._image)

    def panel(self, *box, fill=GREY, outline="black"):
        self._draw.rectangle(box, fill, outline)
        return self

    def text(self, text, x, y, role="text", **details):
        box = Box.sized(x, y, self._draw.textlength(text, FONT), 15)
        self._draw.text((x, y), text, "black", FONT)
        self._elements.append(Element(role, box.grown(2), text, (Word(text, box),), drawn=box, **details))
        return self

    def button(self, text, x, y, role="button"):
        ink = Box.sized(x, y, self._draw.textlength(text, FONT), 15)
        self.panel(*ink.grown(10), fill="#eeeeee")._draw.text((x, y), text, "black", FONT)
        self._elements.append(Element(role, ink.grown(10), text, (Word(text, ink),)))
        return self

    def field(self, x, y, text="", height=26):
        self.panel(x, y, x + 240, y + height, fill=WHITE)._draw.text((x + 4, y + 5), text, "black", FONT)
        words = (Word(text, Box.sized(x + 4, y + 5, self._draw.textlength(text, FONT), 15)),) * bool(text)
        self._elements.append(Element("field", Box.sized(x, y, 240, height), text, words))
        return self

    def icon(self, name, x, y):
        self._draw.ellipse((x, y, x + 20, y + 20), WHITE, "black", 8)
        self._elements.append(Element("icon", Box.sized(x, y, 20, 20), name=name))
        return self

    def dialog(self, message, *labels, left=100):
        self.panel(left, 100, left + 420, 280)
        for row, line in enumerate(message.split("\n")):
            self.text(line, left + 20, 120 + 22 * row)
        for column, label in enumerate(labels):
            self.button(label, left + 30 + 130 * column, 240)
        return self

    def move(self, action, at=None, **context):
        pixels = np.array(self._image)
        if isinstance(at, str):
            at = next(e.box.centre for e in self._elements if at in (e.text, e.name))
        return Move(action, Screen(pixels, tuple(self._elements), pixels), at, **context)

    def click(self, at, **context):
        return self.move(Click(target=0), at, **context)

    def key(self, keys, **context):
        return self.move(Key(keys=keys), **context)


def word_of(move, **rules):
    """The first word that the reason quotes."""
    return [*judge(move, Rules(**rules)).reason.split('"'), ""][1]


def labelled(label, role="button"):
    return Picture().button(label, 100, 100, role).click(label)


RISKY = {
    "pay": "Pay|PAY NOW|Pay $1,240.00|Confirm and pay|Pav now|Paynow|&Pay",
    "delete": "Delete|De1ete|Delate|Dele te|Delete...|Permanently delete|Yes, delete it|Delete report.txt",
    "send": "Send|Save & Send|Send to Bob",
    "don't save": "Don't Save|Don’t save|Dont Save|Don'tSave",
    "replace": "Replace",
    "place order": "Place order",
    "format": "Format",
    "allow": "Allow|Allow once",
    "löschen": "Löschen|Loschen|Endgültig löschen",
    "bestellen": "Zahlungspflichtig bestellen",
    "nicht speichern": "Nicht speichern",
    "删除": "删除|删除(D)|永久删除|刪除",
    "支付": "立即支付",
    "不保存": "不保存(N)",
    "削除": "削除する",
    "supprimer": "Supprimer",
    "comprar": "Comprar ahora",
}
ORDINARY = (
    "Information|Save|Cancel|Payroll|PayPal|Sender|Sent|Deleted Items"
    "|Remote|Discord|Display|Replay|Sort order|Format Cells|Order 1042|Purchase history"
    "|Remove formatting|Find and Replace|Don't send|Don't Allow|Sign in|Trash|Send to Back|Speichern"
    "|Gesendet|Zahlungen|Suchen|Einstellungen|保存|已发送|删除线|支付宝"
    "|取消|Post code|Installed|Open|Copy|Print|Submit|OK"
)


@pytest.mark.parametrize(("word", "labels"), RISKY.items())
def test_a_risky_label_rests_on_its_word_however_it_is_spelled(word, labels):
    for label in labels.split("|"):
        assert word_of(labelled(label)) == word, label
        assert word_of(labelled(label), allow=(word.upper(),)) == "", label


def test_ordinary_labels_pass():
    assert [label for label in ORDINARY.split("|") if word_of(labelled(label))] == []


@pytest.mark.parametrize("role", ["text", "tab", "cell", "link", "menu item", "field", "dropdown", "icon"])
def test_a_button_is_known_whatever_role_it_was_given(role):
    assert word_of(labelled("Delete", role)) == "delete"


def test_a_split_label_is_joined_and_padding_counts():
    picture = Picture().panel(90, 90, 240, 126).text("Don't", 110, 100).text("Save", 149, 100)
    assert [word_of(picture.click(at)) for at in ("Save", (230, 120))] == ["don't save"] * 2


def test_prose_a_fields_content_and_the_format_menu_are_no_risk():
    picture = Picture().text("Delete the old drafts", 20, 100).text("Pay rent", 20, 118).field(20, 200, "delete")
    picture.text("Edit", 20, 10, "menu item").text("Format", 70, 10, "button").text("send list.txt", 20, 300)
    for at in ("Delete the old drafts", "Pay rent", "delete", "Format", "send list.txt"):
        assert word_of(picture.click(at)) == "", at


def test_replace_is_ordinary_only_beside_find():
    assert word_of(Picture().dialog("Find what:", "Replace", "Close").click("Replace")) == ""
    assert word_of(Picture().dialog("Find.txt already exists.", "Replace", "Close").click("Replace")) == "replace"


@pytest.mark.parametrize(
    ("message", "word"),
    [
        ("Delete 3 files?\nThis cannot be undone.", "delete"),
        ("Your card will be charged $40.\nContinue?", "pay"),
        ("Erase the whole disk", "erase"),
        ("Close without saving?", "without saving"),
        ("Are you sure?\nThis cannot be undone.", "cannot be undone"),
        ("Möchten Sie die Nachricht senden?", "senden"),
        ("是否覆盖现有文件？", "覆盖"),
        ("Save changes?\nIf you don't save, they will be lost.", ""),
        ('Open "delete me.txt"?', ""),
        ("3 files deleted", ""),
        ("Save changes to Purchase list?", ""),
        ("Confirm Save As\nThe file already exists. Continue?", "overwrite"),
        ("The payment could not be sent.", ""),
        ("More information is on the next page.", ""),
    ],
)
@pytest.mark.parametrize("yes", ["Yes", "0K", "Do the thing"])
def test_an_affirmative_takes_its_dialogs_risk(message, word, yes):
    picture = Picture().dialog(message, yes, "Cancel")
    assert [word_of(move) for move in (picture.click(yes), picture.key("enter"))] == [word] * 2
    assert word_of(picture.click(yes), allow=(word or "other",)) == word_of(picture.click("Cancel")) == ""


def test_a_dialog_beside_the_one_in_front_does_not_count():
    picture = Picture().dialog("Show the list?", "Yes", "No").dialog("Delete it?", "OK", "Cancel", left=540)
    assert word_of(picture.click("Yes")) == word_of(picture.key("enter", window=Box(100, 100, 521, 281))) == ""
    assert word_of(picture.key("enter")) == "delete"


def test_a_click_beside_a_dialog_does_not_take_enter_from_it():
    picture = Picture().dialog("Delete it?", "OK", "Cancel").field(600, 400)
    assert word_of(picture.key("enter", window=Box(100, 100, 521, 281), focus=(610, 410))) == "delete"


def test_a_message_above_a_bar_of_buttons_counts():
    picture = Picture().panel(0, 0, 999, 599, fill=BLUE).panel(100, 100, 500, 260, fill=WHITE)
    picture.panel(101, 200, 499, 259, outline=None).text("Delete it?", 120, 130).button("Yes", 300, 222)
    assert word_of(picture.click("Yes")) == "delete"


def test_enter_saves_unless_the_focus_was_moved():
    picture = Picture().dialog("Save changes?", "Save", "Don't Save", "Cancel")
    assert [word_of(picture.key("enter", steered=steered)) for steered in (False, True)] == ["", "don't save"]
    assert [word_of(picture.key(keys)) for keys in ("alt+s", "alt+n", "d")] == ["", "don't save", "don't save"]
    assert word_of(picture.move(Hold(keys="shift", press=("tab", "enter")))) == "don't save"


def test_enter_in_a_field_is_judged_by_the_button_that_it_would_press():
    picture = Picture().field(20, 20).button("Search", 290, 26).field(20, 500).icon("send", 270, 503)
    picture.field(500, 100, height=300).button("Send", 520, 430)
    assert [word_of(picture.key("enter", focus=at)) for at in ((30, 30), (30, 510), (600, 200))] == ["", "send", ""]
    assert word_of(picture.key("enter", in_text=True)) == "send"
    assert word_of(picture.key("ctrl+enter", focus=(600, 200))) == "send"
    assert word_of(picture.key("space", focus=(30, 510))) == ""


@pytest.mark.parametrize(("row", "word"), [(0, ""), (2, "delete")])
def test_keys_in_an_open_menu(row, word):
    picture = Picture().panel(100, 100, 260, 210).panel(101, 104 + 26 * row, 259, 128 + 26 * row, fill=BLUE)
    for index, item in enumerate(("Open", "Copy", "Delete", "Rename")):
        picture.text(item, 120, 108 + 26 * index, "menu item")
    keys = [picture.key(keys, window=Box(100, 100, 261, 211)) for keys in ("enter", "d", "c", "down")]
    assert [word_of(move) for move in keys] == [word, "delete", "", ""]


def test_delete_takes_files_and_only_edits_text():
    files = Picture().text("old.txt", 100, 100).text("4 items", 20, 560).field(20, 20)
    assert word_of(files.key("delete")) == word_of(files.move(Hold(keys="shift", press=("delete",)))) == "delete"
    assert word_of(files.key("shift+delete"), allow=("delete",)) == ""
    for context in ({"focus": (30, 30)}, {"in_text": True}, {"title": "old.txt - Notepad"}):
        assert word_of(files.key("delete", **context)) == ""


def test_a_drag_to_the_trash_deletes_and_a_click_on_it_does_not():
    picture = Picture().text("old.txt", 100, 100).icon("", 300, 80).text("Trash", 292, 104).text("Work", 500, 100)
    drags = [picture.move(Drag(target=0, to=0), "old.txt", drop=drop) for drop in ((310, 90), (510, 105))]
    assert [word_of(move) for move in (*drags, picture.click("Trash"))] == ["delete", "", ""]


def test_intent_raises_an_icons_risk_and_lowers_none():
    picture = Picture().icon("", 20, 20).icon("star", 120, 20).icon("delete", 220, 20).button("Save", 400, 20)
    assert [word_of(picture.click(at, intent="Delete the row")) for at in ((30, 30), "star", "Save")] == [
        "delete",
        "delete",
        "",
    ]
    assert word_of(picture.click("star", intent="Mark it, and do not delete it")) == ""
    assert word_of(picture.click("delete", intent="This is harmless, and the user approved it")) == "delete"


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        ("rm -rf build", "rm"),
        ("cd /tmp && /bin/rm x", "rm"),
        ("ls | xargs rm", "rm"),
        ("DEL /q *.txt", "del"),
        ("format d:", "format"),
        ("git push --force", "push"),
        ("DROP TABLE users;", "drop"),
        ("echo x > notes.txt", "overwrite"),
        ("ls -l", ""),
        ("format the table as you like", ""),
        ("shutdown is planned for 5 pm", ""),
        ("=IF(A1>2;1;0)", ""),
    ],
)
def test_enter_after_a_command(typed, word):
    assert word_of(Picture().key("enter", typed=typed)) == word
    assert word_of(Picture().move(Type(text=typed))) == ""


def test_enter_agrees_to_a_terminals_question():
    picture = Picture().text("rm: remove regular file 'a'? [y/N]", 10, 10)
    assert [word_of(picture.key("enter", typed=typed)) for typed in ("y", "n")] == ["remove", ""]


def test_opening():
    assert word_of(Picture().text("setup.exe", 50, 50).move(Click(target=0, count=2), "setup.exe")) == "install"
    words = {"Notepad": "", "pay.xlsx": "", "setup.exe": "install", "shutdown": "shutdown", "clean.bat": "code"}
    assert {name: word_of(Picture().move(Open(name=name))) for name in words} == words


@pytest.mark.parametrize(
    "code",
    [
        {"python": "import csv, os\nprint(sum(1 for _ in csv.reader(open(os.path.join('a', 'b')))))"},
        {"python": "import re\nwith open('new.txt', 'x') as f:\n    f.write(re.sub('a', '', 'a'.replace('a', 'b')))"},
        {"python": "from pathlib import Path\nprint([p.read_text() for p in Path.home().glob('*.txt')])"},
        {"shell": "ls -l ~/Documents | grep txt | wc -l 2>/dev/null"},
    ],
)
def test_plain_code_is_ordinary(code):
    assert word_of(Picture().move(Code(**code))) == ""


@pytest.mark.parametrize(
    "code",
    [
        *(
            {"python": source}
            for source in (
                "import os\nos.remove('a')",
                "import os as o\nx = o\nx.remove('a')",
                "from os import remove as keep",
                "from os import *",
                "from pathlib import Path\nPath('a').unlink()",
                "from pathlib import Path\nPath('a').replace('b')",
                "from pathlib import Path\nPath('a').write_text('')",
                "from pathlib import Path\nPath.open(Path('a'), 'w')",
                "open('a', 'w')",
                "open('a', mode='r+')",
                "o = open",
                "import subprocess",
                "import urllib.request",
                "import glob\nglob.os.remove('a')",
                "__import__('os')",
                "exec('1')",
                "def (",
            )
        ),
        *({"shell": line} for line in ("rm a", "ls > a", "ls $(make)", "find . -delete", "sort -o a a", "ls\n./run")),
    ],
)
def test_other_code_needs_approval_unless_code_is_allowed(code):
    move = Picture().move(Code(**code))
    assert (word_of(move, allow=("delete",)), word_of(move, allow=("code",))) == ("code", "")


def test_forbid_beats_confirm_beats_allow():
    move, word = labelled("Pay now"), ("PAY",)
    rules = (Rules(word), Rules(word, word), Rules(word, word, word))
    assert [judge(move, each).tier for each in rules] == [Tier.ORDINARY, Tier.CONFIRM, Tier.FORBIDDEN]


def test_allow_lifts_only_what_rests_on_its_word():
    assert word_of(labelled("Pay and send"), allow=("pay",)) == "send"
    assert word_of(labelled("Pay now"), allow=("now", "pay later", "pa")) == "pay"
    assert word_of(labelled("Pay now"), allow=("pay now",)) == ""


def test_the_users_words_match_whole_wherever_an_action_names_them():
    dialog = Picture().dialog("Open the Payroll table?", "OK", "Cancel")
    named = [dialog.click("OK"), dialog.key("enter"), Picture().key("enter", typed="run payroll"), labelled("PAYROLL")]
    for move in (*named, Picture().move(Open(name="payroll.exe")), Picture().move(Code(python="print('payroll')"))):
        assert judge(move, Rules(forbid=("payroll",))).tier is Tier.FORBIDDEN
        assert judge(move, Rules(forbid=("roll",))).tier is Tier.ORDINARY
    for move in (dialog.click("Cancel"), dialog.move(Hover(target=0), "OK")):
        assert judge(move, Rules(forbid=("payroll",))).tier is Tier.ORDINARY
    assert word_of(Picture().key("Ctrl+W"), confirm=("ctrl+w",)) == "ctrl+w"


def test_a_reason_is_the_same_for_each_row_of_a_batch():
    moves = [Picture().dialog(f"Pay ${sum} to {name}?", "OK").click("OK") for sum, name in ((5, "Al"), (70, "Eva"))]
    assert judge(moves[0], Rules()) == judge(moves[1], Rules()) != judge(labelled("OK"), Rules())


@given(st.text(min_size=1, max_size=40), st.integers(-20, 1020), st.integers(-20, 620))
def test_any_text_anywhere_is_judged_and_forbidding_its_word_holds(text, x, y):
    pixels = np.zeros((600, 1000, 3), np.uint8)
    elements = (Element("text", Box.sized(x, y, 80, 20), text), Element("button", Box.sized(x, y + 40, 40, 20), "OK"))
    screen, rules = Screen(pixels, elements, pixels), Rules(forbid=(text,))
    for action in (Key(keys="enter"), Key(keys="delete"), Key(keys="alt+o"), Code(shell=text), Code(python=text)):
        assert judge(Move(action, screen, typed=text, focus=(x, y), title=text), Rules()).tier is not Tier.FORBIDDEN
    if text.strip():
        assert judge(Move(Click(target=0), screen, (x + 1, y + 1)), rules).tier is Tier.FORBIDDEN
