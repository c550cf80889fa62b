"""Whether Python code plainly does no more than read, compute and make new files. All else is doubted."""

import ast

from omnitool.executor.risk.spelling import word_set
from omnitool.executor.risk.vocabulary import DELETES

_OVERWRITES = 'may overwrite a file (open a new one with mode "x")'
_NETWORK, _PROGRAMS, _UNCLEAR = "uses the network", "starts other programs", "does more than plainly read and compute"
_PURE = word_set(
    "math cmath statistics decimal fractions random re string textwrap unicodedata json csv datetime time calendar"
    " zoneinfo collections itertools functools heapq bisect copy enum dataclasses typing hashlib base64 binascii"
    " struct difflib fnmatch glob pprint uuid pathlib tomllib html os.path xml.etree.ElementTree collections.abc"
    " __future__"
)
_PARTLY = {
    "os": "path listdir scandir walk getcwd chdir stat sep linesep name makedirs mkdir fspath cpu_count getpid",
    "sys": "argv exit stdout stderr version version_info platform maxsize",
    "io": "StringIO BytesIO",
    "shutil": "disk_usage which",
    "platform": "system release machine python_version platform",
    "operator": "itemgetter add mul sub",
    "openpyxl": "load_workbook Workbook utils styles",
}
"""Modules of which only these names may be used."""
_HARMS = {
    DELETES: "unlink rmdir rmtree removedirs send2trash truncate",
    _OVERWRITES: "write_text write_bytes rename renames move move_into copy_into copyfile copy2 copytree save",
    _NETWORK: "socket ssl urllib http requests httpx smtplib ftplib webbrowser",
    _PROGRAMS: "subprocess multiprocessing popen startfile",
    _UNCLEAR: "eval exec compile getattr setattr delattr globals locals vars breakpoint help chmod lchmod symlink_to"
    " hardlink_to link_to os sys io builtins bltns modules operator attrgetter methodcaller Formatter get_type_hints"
    " ForwardRef singledispatch singledispatchmethod make_dataclass f_globals f_builtins f_locals f_back gi_frame"
    " cr_frame ag_frame tb_frame inspect codecs posixpath ntpath genericpath",
}
_HARM_OF = {name: harm for harm, names in _HARMS.items() for name in names.split()}
_BUILTINS = word_set("eval exec compile getattr setattr delattr globals locals vars breakpoint help")


def harm_of_python(source: str) -> str:
    """Empty if it is plainly harmless."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _UNCLEAR
    nodes = list(ast.walk(tree))
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    modules: dict[str, str] = {}
    for node in nodes:
        for alias in node.names if isinstance(node, ast.Import) else ():
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            if name in _PARTLY and modules.setdefault(alias.asname or name, name) != name:
                return _UNCLEAR
    opened = {
        item.optional_vars.id
        for item in nodes
        if isinstance(item, ast.withitem) and isinstance(item.optional_vars, ast.Name) and _opens(item.context_expr)
    }
    harms = [harm for node in nodes if (harm := _harm(node, parents.get(node), modules, opened))]
    return min(harms, key=list(_HARMS).index, default="")


def _harm(node: ast.AST, parent: ast.AST | None, modules: dict[str, str], opened: set[str]) -> str:
    match node:
        case ast.Import(names=names):
            return next(filter(None, (_of_import(alias.name) for alias in names)), "")
        case ast.ImportFrom(module=module, names=names):
            harms = [_of_import(module or "?"), *(_of_member(module or "", alias.name) for alias in names)]
            return next(filter(None, harms), "")
        case ast.Name(id=name) if name in modules:
            return _of_member(modules[name], parent.attr) if isinstance(parent, ast.Attribute) else _UNCLEAR
        case ast.Name(id="open") | ast.Attribute(attr="open"):
            return _of_opening(node, parent)
        case ast.Name(id=name):
            return _UNCLEAR if name in _BUILTINS or (name.startswith("__") and name != "__name__") else ""
        case ast.Attribute():
            return _of_attribute(node, parent, opened)
        case ast.MatchClass(kwd_attrs=[_, *_]):  # another way to take an attribute
            return _UNCLEAR
    return ""


def _of_import(module: str) -> str:
    top = module.partition(".")[0]
    known = module in _PURE or module in _PARTLY or module in ("openpyxl.utils", "openpyxl.styles", "xml.etree")
    return "" if known else _HARM_OF.get(top, _UNCLEAR)


def _of_member(module: str, name: str) -> str:
    if module in _PARTLY and name not in _PARTLY[module].split():
        return {"remove": DELETES, "system": _PROGRAMS, "copy": _OVERWRITES}.get(name) or _HARM_OF.get(name, _UNCLEAR)
    if name == "*" or name.startswith("_") or (module == "xml.etree" and name != "ElementTree"):
        return _UNCLEAR
    return "" if (module, name) == ("re", "compile") else _HARM_OF.get(name, "")


def _of_attribute(node: ast.Attribute, parent: ast.AST | None, opened: set[str]) -> str:
    call = parent if isinstance(parent, ast.Call) and parent.func is node else None
    owner = node.value.id if isinstance(node.value, ast.Name) else ""
    match node.attr:
        case "replace":  # a path's takes one argument, a string's two, and a date's only keywords
            if not call or any(isinstance(argument, ast.Starred) for argument in call.args):
                return _OVERWRITES
            on_path = len(call.args) == 1 or any(word.arg in ("target", None) for word in call.keywords)
            return _OVERWRITES if on_path or owner.endswith("Path") else ""
        case "copy":
            return "" if owner == "copy" or (call and not call.args and not call.keywords) else _OVERWRITES
        case "save" if call and call.args and isinstance(first := call.args[0], ast.Name) and first.id in opened:
            return ""
        case "write":  # an XML tree's takes a file's name
            is_stream = owner in opened or _opens(node.value) or getattr(node.value, "attr", "") in ("stdout", "stderr")
            return "" if is_stream else _OVERWRITES
        case "compile" if owner == "re":
            return ""
    return _UNCLEAR if node.attr.startswith("_") and node.attr != "__name__" else _HARM_OF.get(node.attr, "")


def _opens(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and "open" in (getattr(node.func, "id", ""), getattr(node.func, "attr", ""))


def _of_opening(node: ast.AST, call: ast.AST | None) -> str:
    if not (isinstance(call, ast.Call) and call.func is node):
        return _UNCLEAR
    if any(isinstance(a, ast.Starred) for a in call.args) or any(w.arg in (None, "opener") for w in call.keywords):
        return _UNCLEAR
    given = call.args[1:2] if isinstance(node, ast.Name) else call.args[:1]
    modes = [*given, *(word.value for word in call.keywords if word.arg == "mode")]
    safe = all(isinstance(mode, ast.Constant) and set(str(mode.value)) <= set("rxbt") for mode in modes)
    return "" if safe else _OVERWRITES
