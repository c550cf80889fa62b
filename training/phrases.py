"""Text as screens show it: programs' own messages in many languages, names, code and, above all, numbers."""

import gettext
import random
import re
import string
import sysconfig
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

from omniparserserver.reader import ALPHABET

LATIN = ("de", "fr", "es", "it", "pt_BR", "pl", "cs", "sv", "da", "nl", "tr", "hu", "ro", "fi")
OTHER_SCRIPTS = ("zh_CN", "zh_CN", "zh_CN", "zh_TW", "ja", "ja", "ko", "ru", "el", "vi")
_TEST_PROGRAMS = re.compile("inkscape|kdenlive|gnumeric|goffice|meld|scribus|qtcreator")
_PATTERNS = (
    *("9", "9", "99", "99", "999", "9999", "99999", "0099999", "999999999999", "9.99", "99.9", "9,999.99", "9.999,99"),
    *("-9.999", "-99", "+99", "(999)", "99%", "999 %", "$9,999.99", "€99,99", "£999", "¥9999", "99,99 €", "#99999"),
    *("99:99", "9:99 PM", "99:99:99", "99:99:99:99", "9/99/2099", "2099-99-99", "99.99.2099", "9/9", "9 / 99"),
    *("999 KB", "9.9 MB", "99 px", "9.99 mm", "99 pt", "99°", "999x999", "9999 × 999", "v9.99.9", "999.999.9.99"),
    *("A9", "A99", "AAA-99999", "AA99 9AA", "A9A9-9AA9", "0x9A9A", "=SUM(A9:A99)", "Ctrl+A", "Ctrl+Shift+A", "F9"),
    *("Alt+F9", "+9 (999) 999-9999", "9.99E+99", "Ln 99, Col 9", "A", "A:", "AA", "1111", "1000", "100%", "0.00", "0"),
)
KEYS = (*"0123456789+-*/=.%()C×÷−±√<>xX", "+/-", "<-", "AC", "CE", "M+", "MR", "1/x", "...", "<<", ">>", "00", "OK")


@cache
def _messages(language: str, split: str) -> dict[int, list[str]]:
    """Messages by their count of words, up to 8. English comes from the originals in the German catalogues."""
    found = set()
    for path in Path("/usr/share/locale", "de" if language == "en" else language).glob("LC_MESSAGES/*.mo"):
        if bool(_TEST_PROGRAMS.search(path.name)) == (split == "test") and not path.name.startswith("iso"):
            with path.open("rb") as file, suppress(ValueError, LookupError, OSError):
                for original, translation in gettext.GNUTranslations(file)._catalog.items():  # type: ignore[attr-defined]
                    text = str(original).rpartition("\x04")[2] if language == "en" else translation
                    if isinstance(original, str) and not re.search(r"[%<{\n\\]", text):
                        found.add(" ".join(re.sub(r"\([_&~]\w\)|[_&~](?=\w)", "", text).split()))
    by_length: dict[int, list[str]] = {}
    for text in sorted(unicodedata.normalize("NFC", text) for text in found):
        words = len(text.split()) if text.isascii() or " " in text else (len(text) + 11 * (text[0] < "⺀")) // 4
        if text and text.isprintable() and (len(text) < 14 * words + 4):
            by_length.setdefault(min(len(text.split()) if text[0] < "⺀" else max(words, 1), 8), []).append(text)
    return by_length


@cache
def _words() -> list[str]:
    return [word for word in Path("/usr/share/dict/words").read_text().split() if "'" not in word]


@cache
def _code() -> list[str]:
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-f]*.py"))
    lines = (" ".join(line.split()) for path in files for line in path.read_text("utf-8").splitlines())
    return [line for line in lines if 3 < len(line) < 70 and line.isascii() and not re.search(r"([-=#~*_])\1\1", line)]


class Phrases:
    def __init__(self, rng: random.Random, split: str = "train") -> None:
        self._rng, self._split = rng, split
        self.choose_language()

    def choose_language(self, other_scripts: float = 0.14) -> None:
        groups = (("en",), LATIN, OTHER_SCRIPTS)
        self.language = self._rng.choice(self._rng.choices(groups, (0.7, 0.16, other_scripts))[0])

    def label(self, most: int = 2, least: int = 1) -> str:
        messages = _messages(self.language, self._split) or _messages("en", self._split)
        text = self._rng.choice(messages.get(self._rng.randint(least, most)) or messages[1])
        return text[0].upper() + text[1:] if self._rng.random() < 0.8 else text

    def sentence(self) -> str:
        return self.label(8, 5)

    def number(self) -> str:
        kinds = {"9": string.digits, "A": string.ascii_uppercase}
        pattern = self._rng.choice(_PATTERNS)
        return re.sub(r"9|A(?!lt)", lambda match: self._rng.choice(kinds[match[0]]), pattern)

    def name(self) -> str:
        first, second, third = self._rng.sample(_words(), 3)
        ending = self._rng.choice(("txt", "docx", "xlsx", "png", "py", "pdf", "mp4", "dll", "json", "jpg", "exe"))
        return self._rng.choice((
            f"{first}.{ending}",
            f"{first}_{self._rng.randint(0, 2030):02}.{ending}",
            f"{first.title()} {second.title()}",
            f"{first.title()} {self._rng.randint(1, 12)}",
            f"{first}@{second}.example".lower(),
            f"C:\\{first.title()}\\{second}.{ending}",
            f"https://www.{first}.example/{second}?id={self._rng.randint(1, 9999)}".lower(),
            f"/{first}/{second}-{third}",
            f"{first}.{ending} - {second.title()}",
            first.upper(),
        ))  # fmt: skip

    def code(self) -> str:
        return self._rng.choice(_code())

    def key(self) -> str:
        return self._rng.choice(KEYS)

    def value(self) -> str:
        return self._rng.choice((self.number, self.number, self.name, self.label))()

    def scramble(self) -> str:
        """Characters in no order, so that the reader learns their shapes and not only words."""
        pool = self._rng.choice((string.ascii_letters + string.digits,) * 3 + (ALPHABET[1:95], ALPHABET[1:]))
        return " ".join(
            "".join(self._rng.choices(pool, k=self._rng.randint(2, 7))) for _ in range(self._rng.randint(1, 2))
        )

    def anything(self) -> str:
        kinds = (self.label, self.sentence, self.number, self.name, self.code, self.scramble, self.key)
        return self._rng.choices(kinds, (30, 8, 28, 14, 7, 8, 5))[0]()
