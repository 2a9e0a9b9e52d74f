"""Writes the PHP source text that describes a function or a class to the compiler."""
import re

from .model import Class, Function, Parameter

STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
TYPE_WORDS = {"null", "false", "true", "bool", "int", "float", "string", "array", "object", "callable", "iterable",
              "mixed", "void", "never", "static", "self", "path", "resource"}
UNQUALIFIED_WORDS = TYPE_WORDS | {"extends", "implements", "UNKNOWN"}
WORD = re.compile(rf"{STRING}|(?<![\w\\:.])[A-Za-z_][\w\\]*")


def qualify_type(text: str) -> str:
    """Also serves for a list of parents and for a default value."""
    return WORD.sub(lambda word: word[0] if word[0][0] in "'\"" or word[0] in UNQUALIFIED_WORDS else "\\" + word[0],
                    text)


def qualify_attributes(text: str) -> str:
    return text.replace("#[", "#[\\")


def in_namespace(name: str, declaration: str) -> str:
    namespace = name.rpartition("\\")[0]
    return f"namespace {namespace}; {declaration}" if namespace else declaration


def parameter_source(parameter: Parameter, namespaced: bool) -> str:
    text = qualify_attributes(parameter.attributes) + (qualify_type(parameter.type) + " ").lstrip()
    text += "&" * parameter.by_reference + "..." * parameter.variadic + "$" + parameter.name
    if parameter.default is None:
        return text
    return f"{text} = {qualify_type(parameter.default) if namespaced else parameter.default}"


def signature(function: Function, name: str) -> str:
    parameters = ", ".join(parameter_source(parameter, "\\" in function.name) for parameter in function.parameters)
    result = f": {qualify_type(function.result)}" if function.result else ""
    return f"function {name}({parameters}){result}"


def function_source(function: Function) -> str:
    name = function.name.rpartition("\\")[2]
    # Keywords cannot be declared; the engine restores the name from the descriptor.
    declaration = signature(function, f"{name}_" if name in ("exit", "die", "clone") else name)
    return in_namespace(function.name, f"{qualify_attributes(function.attributes)}{declaration} {{}}")


def method_source(method: Function) -> str:
    modifiers = [word for word in method.modifiers if word not in ("pure", "named", "unchecked")]
    if not {"public", "protected", "private"} & set(modifiers):
        modifiers.append("public")
    attributes = qualify_attributes(method.attributes + "#[Tentative] " * method.tentative)
    return f"{attributes}{' '.join(modifiers)} {signature(method, method.short_name)};"


def class_source(item: Class) -> list[str]:
    """One line for each member."""
    short_name = item.name.rpartition("\\")[2]
    head = f"{qualify_attributes(item.attributes)}{item.kind} {short_name}{qualify_type(item.heritage)} {{"
    lines = [in_namespace(item.name, head)]
    lines += [f"public const {constant.type} {constant.name.partition('::')[2]} = NATIVE_VALUE;"
              for constant in item.constants]
    lines += [member.text for member in item.members]
    lines += [method_source(method) for method in item.methods]
    return lines + ["}"]
