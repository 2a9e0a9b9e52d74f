"""What `//@` comments declare, and the catalog of all of it."""
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Iterable, Protocol, TypeVar


@cache
def is_shared(folder: Path) -> bool:
    return (folder / "shared.mk").exists()


@dataclass
class Place:
    path: str
    line: int
    extension: str

    @property
    def library(self) -> str:
        """The shared object that the declaration's code goes to, or nothing: a folder says so with a shared.mk."""
        folder = Path(self.path).parent
        return folder.name if is_shared(folder) else ""


class DeclarationError(Exception):
    def __init__(self, place: Place, message: str) -> None:
        super().__init__(f"{place.path}:{place.line}: error: {message}")


@dataclass
class CFunction:
    name: str
    parameters: list[str]


@dataclass
class Parameter:
    name: str
    attributes: str
    type: str
    by_reference: bool
    variadic: bool
    default: str | None


@dataclass
class Function:
    place: Place
    name: str  # "Class::name" for a method.
    attributes: str
    modifiers: list[str]
    parameters: list[Parameter]
    result: str
    tentative: bool
    target: CFunction | None

    @property
    def owner(self) -> str:
        return self.name.rpartition("::")[0]

    @property
    def short_name(self) -> str:
        return self.name.rpartition("::")[2]


@dataclass
class Constant:
    place: Place
    name: str  # "Class::NAME" for a class's.
    type: str  # Empty when a C function computes it.
    expression: str  # Or that function's name.
    deprecation: str | None = None


@dataclass
class Member:
    """A property or an enum case: `text` is its PHP source."""
    place: Place
    owner: str
    name: str
    text: str


@dataclass
class Class:
    place: Place
    name: str
    attributes: str
    kind: str  # With its modifiers.
    heritage: str
    handlers: str | None
    constants: list[Constant] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    methods: list[Function] = field(default_factory=list)


@dataclass
class Setting:
    place: Place
    name: str
    default: str
    access: str
    on_change: str | None
    eager: bool


@dataclass
class State:
    place: Place
    name: str  # Of the C variable that holds its index.
    lasting: bool
    fresh: bool  # A request that starts from a checkpoint does not get the boot's.


@dataclass
class Hook:
    place: Place
    name: str  # Of the exported wrapper.
    point: str
    function: str


@dataclass
class Module:
    """An outside extension."""
    name: str
    version: str  # As C writes it.
    requires: list[str]


@dataclass
class File:
    path: str
    functions: list[Function] = field(default_factory=list)
    classes: list[Class] = field(default_factory=list)
    constants: list[Constant] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
    hooks: list[Hook] = field(default_factory=list)
    observer: tuple[str, str] | None = None  # Its exported name, and its own.


class Named(Protocol):
    place: Place
    name: str


Item = TypeVar("Item", bound=Named)


def by_name(items: Iterable[Item]) -> dict[str, Item]:
    found: dict[str, Item] = {}
    for item in items:
        first = found.setdefault(item.name, item)
        if first is not item:
            raise DeclarationError(item.place, f"{item.name} is also declared at {first.place.path}:{first.place.line}")
    return found


class Catalog:
    def __init__(self, files: list[File]) -> None:
        self.files = files
        self.classes = by_name(item for file in files for item in file.classes)
        self.functions = by_name(item for file in files for item in file.functions)
        self.constants = by_name(item for file in files for item in file.constants)
        self.members = by_name(item for file in files for item in file.members)
        self.settings = by_name(item for file in files for item in file.settings)
        self.states = by_name(item for file in files for item in file.states)
        self.hooks = by_name(item for file in files for item in file.hooks)
        for function in self.functions.values():
            if function.owner:
                self.owner(function.place, function.owner).methods.append(function)
        for constant in self.constants.values():
            if "::" in constant.name:
                self.owner(constant.place, constant.name.partition("::")[0]).constants.append(constant)
        for member in self.members.values():
            self.owner(member.place, member.owner).members.append(member)

    def owner(self, place: Place, name: str) -> Class:
        if name not in self.classes:
            raise DeclarationError(place, f"class {name} is not declared")
        return self.classes[name]

    def is_abstract(self, function: Function) -> bool:
        if "abstract" in function.modifiers:
            return True
        return bool(function.owner) and self.classes[function.owner].kind == "interface"


def c_name(name: str) -> str:
    return name.replace("::", "__").replace("\\", "_").replace(".", "_")


def c_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("??", "?\\?")
    return '"' + escaped + '"'


def function_flags(function: Function) -> str:
    flags = {"pure": "ZL_FUNCTION_PURE", "named": "ZL_FUNCTION_TAKES_NAMED"}
    return " | ".join(flag for word, flag in flags.items() if word in function.modifiers) or "0"
