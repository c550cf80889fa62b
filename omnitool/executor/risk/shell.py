"""Shell commands: which typed ones do harm, and which scripts plainly only read."""

import re
import shlex

from omnitool.executor.risk.move import Hazard
from omnitool.executor.risk.spelling import word_set
from omnitool.executor.risk.vocabulary import (
    DELETES,
    DISCARDS,
    GRANTS,
    INSTALLS,
    OVERWRITES,
    PUBLISHES,
    SENDS,
    SHUTS_DOWN,
)

_PROGRAMS = {
    DELETES: "rm rmdir rd del erase unlink shred wipefs mkfs format diskpart fdisk parted truncate userdel trash"
    " remove-item ri clear-content clear-disk format-volume clear-recyclebin",
    OVERWRITES: "dd mv move move-item set-content out-file tee",
    SHUTS_DOWN: "shutdown reboot poweroff halt logoff kill killall pkill taskkill stop-process stop-computer"
    " restart-computer",
    GRANTS: "sudo su doas runas chmod chown passwd usermod icacls takeown set-executionpolicy",
    SENDS: "mail sendmail scp rsync send-mailmessage",
    INSTALLS: "msiexec dpkg",
}
_HARM_OF = {program: harm for harm, programs in _PROGRAMS.items() for program in programs.split()}
_ALSO_WORDS = word_set(
    "del erase format truncate trash move kill halt mail shutdown reboot shred parted su tee rd ri dd"
)
_PHRASES = (
    (r"^(?:apt|apt-get|dnf|yum|pip3?|npm|winget|choco|brew|snap)\b.*?\b(install|uninstall|remove|purge)\b", INSTALLS),
    (r"^git\b.*?\b(push)\b", PUBLISHES),
    (r"^git\b.*?\b(reset(?= --hard)|clean|restore|checkout(?= (?:--|\.)))", DISCARDS),
    (r"^(?:git|docker|kubectl|reg|sc|net|schtasks|vssadmin|gio|aws)\b.*?\b(delete|rm|rmi|prune|trash)\b", DELETES),
    (r"^find\b.*?(?:-|-exec )(delete|rm)\b", DELETES),
    (r"^(drop) (?:table|database|schema)\b", DELETES),
    (r"^(delete) from [\w.]+(?: where .*)?$", DELETES),
    (r"^(truncate) table\b", DELETES),
    (r"^systemctl\b.*?\b(poweroff|reboot|halt|stop)\b", SHUTS_DOWN),
    (r"^(curl)\b.* (?:-d|-f|-t|--data\S*|--upload-file|-x ?(?:post|put|delete))\b", SENDS),
    (r"^(sed)\b.* -i", OVERWRITES),
    (r"^python\S* -c .*\b(rmtree|remove|unlink)\(", DELETES),
)
_DEEPEST = 10
_WRAPPER = re.compile(
    r"""^(?:\w+=\S*|env|nohup|time|command|exec|then|do|busybox|xargs(?: -\S+)*|(?:ba|z)?sh -\w*c"""
    r"""|cmd(?:\.exe)? /[ck]|(?:powershell|pwsh)(?:\.exe)?(?: -\w+)*)\s+["']?"""
)
_ARGUMENT = re.compile(r"(?:^| )(?:[-/~.]\S+|[a-z]:\S*|\S*[*/\\=]\S*|\S+\.\w+|\d+|now)(?: |$)")
_READERS = word_set(
    "cat head tail wc ls dir pwd echo printf grep cut tr stat du df whoami uname id basename dirname realpath"
    " md5sum sha1sum sha256sum diff cmp comm nl rev seq expr test true false cd which mkdir paste tac ps free"
)
_WRITING_OPTIONS = {"find": r"-(delete|exec|ok|fprint|fls)", "sort": r"-\w*o|--o|--co", "date": r"-\w*s|--s|\d"}


def in_command(line: str, surely_a_command: bool = False) -> list[Hazard]:
    """Unless it is known to be a command, a line that begins with an everyday word also has to look like one."""
    hazards = []
    for part in re.split(r"[;|&`(){}]+(?<!\w\()", line.lower()):
        hazards += [Hazard(word, harm, line) for word, harm in _in_part(part.strip(), surely_a_command)]
    if re.search(r"\b(curl|wget|iwr|irm)\b.*\|\s*(sudo )?(\w*sh|iex)\b", line, re.I):
        hazards.append(Hazard("install", INSTALLS, line))
    is_command = surely_a_command or line.partition(" ")[0] in _READERS - {"test", "true", "false", "free", "which"}
    if is_command and re.search(r"(?<![>=-])>(?![>&=])\s*(?!/dev/null|nul\b)[^\s>]", line):
        hazards.append(Hazard("overwrite", OVERWRITES, line))
    return hazards


def _in_part(part: str, sure: bool, depth: int = 0) -> list[tuple[str, str]]:
    while wrapper := _WRAPPER.match(part):
        part = part[wrapper.end() :]
    first, _, rest = part.partition(" ")
    program = re.sub(r"^.*[/\\]|\.(exe|com)$|(?<=^mkfs)\..*", "", first.strip("\"'"))
    found = [(match[1], harm) for pattern, harm in _PHRASES if (match := re.search(pattern, f"{program} {rest}"))]
    if program in ("sudo", "doas") and depth < _DEEPEST:
        found += _in_part(re.sub(r"^(-\S+ )+", "", rest), True, depth + 1)
    stands_alone = not rest and first in ("reboot", "shutdown", "halt")
    looks_like_one = stands_alone or (_ARGUMENT.search(rest) and len(rest.split()) <= 5 and _ARGUMENT.match(rest))
    if program in _HARM_OF and (sure or program not in _ALSO_WORDS or looks_like_one):
        found.append((program, _HARM_OF[program]))
    return found


def harm_of_script(script: str) -> str:
    """Empty if every command in it is known to change nothing that exists."""
    quiet = re.sub(r"\d?>\s*(/dev/null|&\d)(?![\w/.])", " ", script)
    if hazards := [hazard for line in quiet.splitlines() for hazard in in_command(line, surely_a_command=True)]:
        return hazards[0].harm
    return "" if all(map(_only_reads, quiet.splitlines())) else "does more than plainly read and compute"


def _only_reads(line: str) -> bool:
    if re.search(r"[`>]|\$[({]|<\(|\\$|/dev/(tcp|udp)", line):
        return False
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        tokens = [] if line.lstrip().startswith("#") else list(lexer)
    except ValueError:
        return False
    program = None
    for token in tokens:
        if token and set(token) <= set(";|&()"):
            program = None
        elif program is None:
            if (program := token) not in _READERS and program not in _WRITING_OPTIONS:
                return False
        elif program in _WRITING_OPTIONS and ("$" in token or re.match(_WRITING_OPTIONS[program], token)):
            return False
    return True
