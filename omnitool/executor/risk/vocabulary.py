"""What a label, a sentence or a dialog's message says, by the lists in words.toml."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from omnitool.executor.risk.move import Hazard
from omnitool.executor.risk.spelling import any_of, fold, is_unspaced, length_in_words, reads_as

SPENDS, SENDS, PUBLISHES = "spends money", "sends something", "publishes something"
DELETES, OVERWRITES, DISCARDS = "deletes something", "overwrites something", "discards work"
INSTALLS, SHUTS_DOWN, GRANTS = "changes what is installed", "shuts something down", "grants a right"
_SHORTCUT = re.compile(
    r"(?<!\s)(\s*[(（]&?\w[)）]|\s+(ctrl|strg|shift|umschalt|alt)\s*\+.*)|(?<=\w)\s+(del|entf|F\d+)$", re.I
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_MONEY = re.compile(r"[$€£¥]|USD|EUR")
_DOCUMENT_NAME = re.compile(r"(?<=changes to ).*?(?= before |[?]|$)|save as$", re.I)
_QUOTED = re.compile(r"""["“„«「][^"“”„«»]{1,80}["”“»」]|(?<!\w)['‘][^'’]{1,80}['’](?!\w)|(?<!\S)\S+\.[a-z]\w{1,3}\b""")


@dataclass(frozen=True)
class _Term:
    word: str
    harm: str
    forms: tuple[str, ...]
    ambiguous: bool


@dataclass(frozen=True)
class _Lexicon:
    on_controls: dict[str, _Term]
    in_sentences: dict[str, _Term]
    control_pattern: re.Pattern[str]
    sentence_pattern: re.Pattern[str]
    cues: dict[str, frozenset[str]]


@cache
def _lexicon() -> _Lexicon:
    data = tomllib.loads((files(__package__) / "words.toml").read_text("utf-8"))
    terms = []
    for harm, entries in data["harms"].items():
        for entry in map(str.strip, entries.split(",")):
            forms = entry.removeprefix("=").split("/")
            terms.append(_Term(forms[0], harm, tuple(map(fold, forms)), entry.startswith("=")))
    controls = {term.forms[0]: term for term in terms}
    sentences = {form: term for term in terms for form in term.forms} | controls
    cues = {kind: frozenset(map(fold, entries.split(","))) for kind, entries in data["cues"].items()}
    return _Lexicon(controls, sentences, any_of(controls), any_of(sentences), cues)


@cache
def _cue_pattern(kind: str) -> re.Pattern[str]:
    return any_of(_lexicon().cues[kind])


def has_cue(kind: str, text: str) -> bool:
    return _cue_pattern(kind).search(fold(text)) is not None


def is_cue(kind: str, label: str) -> bool:
    """Whether the label is nothing but one of those words."""
    return bare(label) in _lexicon().cues[kind]


def forms_of(word: str) -> tuple[str, ...]:
    term = _lexicon().on_controls.get(fold(word))
    return term.forms if term else (fold(word),)


@lru_cache(maxsize=8192)
def bare(label: str) -> str:
    """A label, folded, without its mnemonic or shortcut."""
    return fold(_SHORTCUT.sub("", label))


@lru_cache(maxsize=8192)
def is_affirmative(label: str) -> bool:
    text, known = bare(label), _lexicon().cues["affirmatives"]
    if text in known or text.partition(" ")[0] in ("yes", "ja", "oui", "ok", "confirm", "continue"):
        return length_in_words(text) <= 5
    return len(text) <= 12 and any(reads_as(text, word) for word in known)


@lru_cache(maxsize=8192)
def in_label(label: str, leading: bool = False) -> tuple[Hazard, ...]:
    """The harms that a control's label names. With `leading`, only where a command would have its verb."""
    lexicon, text = _lexicon(), bare(label)
    if text.startswith("send to ") and not leading:  # "Send to Bob" sends, while "Send to" opens a menu
        text = text if re.match("send to back", text) else text.replace(" to ", " ", 1)
    text = _cue_pattern("harmless").sub("~", text)
    if not lexicon.control_pattern.search(text):
        text = _mended(text)
    hazards: list[Hazard] = []
    for match in lexicon.control_pattern.finditer(text):
        term, before, after = lexicon.on_controls[match[0]], text[: match.start()], text[match.end() :]
        if _negated(before) or (term.ambiguous and not _says_little_else(label, f"{before} {after}")):
            continue
        # German and Japanese put the verb last.
        comes_last = re.search("[\u3040-\u30ff]", text) or (match[0].endswith("en") and not after)
        if not leading or hazards or comes_last or _only("lead_ins", before):
            hazards.append(Hazard(term.word, term.harm, label))
    return tuple(hazards)


def _mended(text: str) -> str:
    """A short label with its verb spelled right, if it was misread, split, or run together with the next word."""
    lexicon, words = _lexicon(), text.split()
    if not 0 < len(words) <= 4 or is_unspaced(text) or has_cue("near_misses", text):
        return text
    if lexicon.sentence_pattern.search(text):  # "Installed" is read right
        return text
    spans = [(0, end) for end in range(len(words), 0, -1)] + [(len(words) - 1, len(words))] * (len(words) > 1)
    for start, end in spans:
        seen = "".join(words[start:end])
        for form in lexicon.on_controls:
            glued = seen.startswith(form) and seen[len(form) :] in lexicon.cues["fillers"] and len(form) > 2
            if glued or (abs(len(seen) - len(form)) <= 2 and reads_as(seen, form)):
                return " ".join([*words[:start], form, *words[end:]])
    return text


def _says_little_else(label: str, rest: str) -> bool:
    """An amount may follow the verb, while "Order 1042" names a thing."""
    return _only("fillers", rest) and bool(_MONEY.search(label) or not re.search(r"\d", rest))


def _only(kind: str, text: str) -> bool:
    """Whether there is nothing in it but those words, numbers and stray letters."""
    rest = _cue_pattern(kind).sub(" ", text)
    return not is_unspaced(rest) and all(
        len(word) == 1 or word.isdigit() or word in ("usd", "eur") for word in rest.split()
    )


def _negated(before: str) -> bool:
    last = before[-14:].rstrip()
    return any(match.end() == len(last) for match in _cue_pattern("negations").finditer(last))


def in_sentence(sentence: str) -> list[Hazard]:
    """The harms that running text names, in any form of their words."""
    lexicon, text = _lexicon(), _cue_pattern("harmless").sub(_unless_a_verb, fold(sentence))
    hazards = []
    for match in lexicon.sentence_pattern.finditer(text):
        term, before = lexicon.in_sentences[match[0]], text[: match.start()]
        if _negated(before) or (term.forms[0].startswith("format") and not has_cue("disks", text)):
            continue
        is_verb = not before or before.endswith((" to ", "really ", "will ")) or is_unspaced(match[0])
        if is_verb or not term.ambiguous or match[0] != term.forms[0] or match[0].endswith("en"):
            hazards.append(Hazard(term.word, term.harm, sentence))
    return hazards


def _unless_a_verb(match: re.Match[str]) -> str:
    return match[0] if match[0] in ("send to", "replace with") else "~"


def asks(sentence: str) -> bool:
    return sentence.rstrip().endswith(("?", "？"))


def _sentences(message: str) -> Iterator[str]:
    """Without the names that they quote: to open "delete me.txt" deletes nothing."""
    for sentence in _SENTENCE_END.split(message):
        if sentence.strip():
            unquoted = _DOCUMENT_NAME.sub("x", _QUOTED.sub(" x ", sentence))
            yield unquoted if length_in_words(unquoted) > 1 else sentence


def asks_to_save(message: str) -> bool:
    questions = [s for s in _sentences(message) if asks(s) or has_cue("announcements", s)]
    saving = [s for s in questions if has_cue("saving", s) and (asks(s) or not has_cue("warnings", s))]
    return any(all(hazard.harm != DISCARDS for hazard in in_sentence(question)) for question in saving)


def in_message(message: str, among_other_text: bool = False) -> list[Hazard]:
    """What saying yes to a dialog would do. Its question decides, if that names a harm."""
    sentences = list(_sentences(message))
    if asked := [hazard for sentence in sentences if asks(sentence) for hazard in in_sentence(sentence)]:
        return asked
    if asks_to_save(message):
        return []
    is_question = any(map(asks, sentences))
    if among_other_text:  # only what announces something, or is a heading such as "Pay $40"
        sentences = [
            s for s in sentences if has_cue("announcements", s) or (in_label(s, leading=True) and re.search(r"\d", s))
        ]
    told = [hazard for sentence in sentences for hazard in _announced(sentence, is_question)]
    if is_question and not told and has_cue("taken", message):
        return [Hazard("overwrite", OVERWRITES, message)]
    warning = _cue_pattern("warnings").search(fold(message))
    return told or ([Hazard(warning[0], "may lose something for good", message)] if warning else [])


def _announced(sentence: str, before_question: bool) -> list[Hazard]:
    if has_cue("announcements", sentence):
        return in_sentence(sentence)
    if has_cue("reports", _cue_pattern("warnings").sub("", fold(sentence))):
        return []
    # "Message sent" is a notice; "Send 3 messages" and "Deleting frees 2 GB" are not.
    hazards = in_sentence(sentence)
    return hazards if before_question else [h for h in hazards if not _is_past(h.word, sentence)]


def _is_past(word: str, sentence: str) -> bool:
    present = [
        form for form in forms_of(word) if not re.search(r"ed$|^sent$|^paid$|ten$|^\w*ge\w+t$|iert$|fernt$", form)
    ]
    return not any_of([word, *present]).search(fold(sentence))
