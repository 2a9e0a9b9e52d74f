"""Reads the `//@` comments of one C file."""
import re
from pathlib import Path

from .model import (CFunction, Class, Constant, DeclarationError, File, Function, Hook, Member, Module, Parameter,
                    Place, Setting, State)
from .source import STRING, qualify_type

NAME = r"[\w\\]+"
ATTRIBUTES = rf"(?P<attributes>(?:#\[(?:{STRING}|[^\]'\"])*\]\s*)*)"
BLOCK = re.compile(r"^//@.*\n(?://.*\n)*", re.MULTILINE)
C_FUNCTION = re.compile(r"[\w \t*]*?[\s*](\w+)\(([^(){};]*)\)\s*[{;]")
C_ENUM = re.compile(r"(?:typedef )?enum[^{;]*\{([^}]*)\}")
C_STRUCT = re.compile(r"typedef struct (\w+)")
C_OBSERVER = re.compile(r"(?:static )?const zl_observer (\w+)")
LIST_ITEM = re.compile(rf"(?:{STRING}|#?\[(?:{STRING}|[^\]'\"])*\]|[^,])+")

FUNCTION = re.compile(rf"{ATTRIBUTES}(?P<modifiers>(?:[a-z]+ )*)function (?P<name>{NAME}(?:::\w+)?)"
                      r"\((?P<parameters>.*)\)(?:: (?P<tentative>~)?(?P<result>[\w\\|?&]+))?")
PARAMETER = re.compile(rf"{ATTRIBUTES}(?P<type>[\w\\|?]*) ?(?P<reference>&)?(?P<variadic>\.\.\.)?\$(?P<name>\w+)"
                       r"(?: = (?P<default>.+))?")
CLASS = re.compile(rf"{ATTRIBUTES}(?P<kind>(?:(?:final|abstract|readonly) )*class|interface|enum) (?P<name>{NAME})"
                   r"(?P<heritage>.*?)(?: handlers\((?P<handlers>\w+)\))?")
PROPERTY = re.compile(rf"{ATTRIBUTES}(?P<modifiers>(?:(?:public|protected|private|static|readonly|final)"
                      rf"(?:\(set\))? )*)(?P<type>[\w\\|?]+ )?(?P<owner>{NAME})::(?P<name>\$\w+)(?P<default> = .+)?")
CASE = re.compile(rf"case (?P<owner>{NAME})::(?P<name>\w+)(?P<value> = .+)?")
CONSTANT = re.compile(rf"const (?:(?P<type>int|float|string|bool) )?(?P<name>{NAME}(?:::\w+)?)"
                      rf"(?: = (?P<expression>.+?))?(?: deprecated\((?P<deprecation>{STRING})\))?")
CONSTANTS = re.compile(rf"constants(?: (?P<owner>{NAME}))?(?: strip\((?P<prefix>\w+)\))?")
SETTING = re.compile(rf"ini (?P<name>[\w.]+) = (?P<default>{STRING}|null) (?P<access>all|perdir|system|user|\d)"
                     r"(?: on_change\((?P<on_change>\w+)\))?(?P<eager> eager)?")
MODULE = re.compile(rf"^//@ module (?P<name>\w+) version (?P<version>{STRING})"
                    r"(?: requires (?P<requires>[\w ]+))?[ \t]*$", re.MULTILINE)

ACCESS = {"all": "ZL_INI_ALL", "perdir": "ZL_INI_PERDIR | ZL_INI_SYSTEM", "system": "ZL_INI_SYSTEM",
          "user": "ZL_INI_USER"}
EXTENSION_SPELLINGS = {"core": "Core", "spl": "SPL", "reflection": "Reflection", "pdo": "PDO", "phar": "Phar",
                       "simplexml": "SimpleXML"}


def split_list(text: str) -> list[str]:
    return [item.strip() for item in LIST_ITEM.findall(text) if item.strip()]


class Reader:
    def __init__(self, path: str, module: str = "") -> None:
        self.file = File(path)
        self.text = Path(path).read_text("utf-8-sig")
        self.module = module
        folder = re.search(r"\bext/(\w+)/", path)
        self.extension = module or (EXTENSION_SPELLINGS.get(folder[1], folder[1]) if folder else "Core")
        self.place = Place(path, 0, self.extension)
        self.below = 0  # Where the C code under the current comment starts.

    def read(self) -> File:
        line, counted = 1, 0
        for block in BLOCK.finditer(self.text):
            line += self.text.count("\n", counted, block.start())
            counted, self.below = block.span()
            for offset, declaration in self.declarations(block[0]):
                self.place = Place(self.file.path, line + offset, self.extension)
                self.declare(declaration)
        return self.file

    @staticmethod
    def declarations(block: str) -> list[tuple[int, str]]:
        found: list[tuple[int, str]] = []
        for offset, line in enumerate(block.splitlines()):
            if line.startswith("//@  ") and found:
                found[-1] = (found[-1][0], f"{found[-1][1]} {line[3:].strip()}")
            elif line.startswith("//@"):
                found.append((offset, line[3:].strip()))
        return found

    def declare(self, text: str) -> None:
        if text.startswith("extension "):
            self.extension = text.removeprefix("extension ")
        elif text in ("state", "lasting state") or (text == "fresh state" and not self.module):
            name = self.require(C_STRUCT, "a typedef of a named struct")[1]
            lasting = text == "lasting state"
            variable = f"zl_lasting_state_{name}" if lasting else f"zl_state_{name}"
            self.file.states.append(State(self.place, variable, lasting, text == "fresh state"))
        elif text.startswith("hook "):
            self.declare_hook(text.removeprefix("hook "))
        elif self.module and text == "observer":
            self.file.observer = f"zl_observer_of_{self.module}", self.require(C_OBSERVER, "a const zl_observer")[1]
        elif not self.module or not MODULE.match(f"//@ {text}"):
            self.declare_by_pattern(text)

    def declare_by_pattern(self, text: str) -> None:
        forms = ((FUNCTION, self.declare_function), (CONSTANT, self.declare_constant), (CASE, self.declare_case),
                 (CONSTANTS, self.declare_enumerators), (SETTING, self.declare_setting), (CLASS, self.declare_class),
                 (PROPERTY, self.declare_property))
        for pattern, declare in forms:
            if match := pattern.fullmatch(text):
                return declare(match)
        raise DeclarationError(self.place, f"cannot read the declaration `{text}`")

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        match = pattern.match(self.text, self.below)
        if not match:
            raise DeclarationError(self.place, f"{what} must follow this declaration")
        return match

    def declare_hook(self, point: str) -> None:
        function = self.require(C_FUNCTION, "a C function")[1]
        name = "zl_hook_" + re.sub(r"\W", "_", f"{self.file.path}_{point}_{function}")
        self.file.hooks.append(Hook(self.place, name, f"ZL_HOOK_{point.upper()}", function))

    def parameter(self, text: str) -> Parameter:
        match = PARAMETER.fullmatch(text)
        if not match:
            raise DeclarationError(self.place, f"cannot read the parameter `{text}`")
        return Parameter(match["name"], match["attributes"], match["type"], bool(match["reference"]),
                         bool(match["variadic"]), match["default"])

    def declare_function(self, match: re.Match[str]) -> None:
        below = C_FUNCTION.match(self.text, self.below)
        target = CFunction(below[1], below[2].split(",")) if below else None
        parameters = [self.parameter(text) for text in split_list(match["parameters"])]
        self.file.functions.append(Function(self.place, match["name"], match["attributes"], match["modifiers"].split(),
                                            parameters, match["result"] or "", bool(match["tentative"]), target))

    def declare_class(self, match: re.Match[str]) -> None:
        self.file.classes.append(
            Class(self.place, match["name"], match["attributes"], match["kind"], match["heritage"], match["handlers"]))

    def declare_member(self, match: re.Match[str], text: str) -> None:
        self.file.members.append(Member(self.place, match["owner"], f"{match['owner']}::{match['name']}", text))

    def declare_property(self, match: re.Match[str]) -> None:
        modifiers = match["modifiers"] or "public "
        self.declare_member(match, f"{match['attributes']}{modifiers}{qualify_type(match['type'] or '')}"
                                   f"{match['name']}{match['default'] or ''};")

    def declare_case(self, match: re.Match[str]) -> None:
        self.declare_member(match, f"case {match['name']}{match['value'] or ''};")

    def declare_constant(self, match: re.Match[str]) -> None:
        if match["type"]:
            expression = match["expression"] or match["name"].rpartition("::")[2]
        else:
            expression = self.require(C_FUNCTION, "a C function")[1]
        self.file.constants.append(
            Constant(self.place, match["name"], match["type"] or "", expression, match["deprecation"]))

    def declare_enumerators(self, match: re.Match[str]) -> None:
        body = re.sub(r"//.*|'.'", "", self.require(C_ENUM, "an enum")[1])
        scope = f"{match['owner']}::" if match["owner"] else ""
        for enumerator in re.findall(r"(?:^|,)\s*(\w+)", body):
            name = scope + enumerator.removeprefix(match["prefix"] or "")
            self.file.constants.append(Constant(self.place, name, "int", enumerator))

    def declare_setting(self, match: re.Match[str]) -> None:
        default = "NULL" if match["default"] == "null" else match["default"]
        access = ACCESS.get(match["access"], match["access"])
        self.file.settings.append(
            Setting(self.place, match["name"], default, access, match["on_change"], bool(match["eager"])))


def read_file(path: str, module: str = "") -> File:
    file = Reader(path, module).read()
    if path.endswith(".h"):
        for function in file.functions:
            raise DeclarationError(function.place, f"{function.name} must be declared in a .c file")
    return file


def read_module(paths: list[str]) -> tuple[Module, list[File]]:
    found = [match for path in paths for match in MODULE.finditer(Path(path).read_text("utf-8-sig"))]
    if len(found) != 1:
        raise DeclarationError(Place(paths[0], 1, ""),
                               'the files need one line of the form `//@ module NAME version "1.0" [requires NAME...]`')
    module = Module(found[0]["name"], found[0]["version"], (found[0]["requires"] or "").split())
    return module, [read_file(path, module.name) for path in paths]
