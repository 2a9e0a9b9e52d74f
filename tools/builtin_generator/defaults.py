"""Translates a parameter's default value from PHP to C."""
import re

from .model import Catalog, Function, c_name, c_string
from .source import STRING

CONSTANT_NAME = re.compile(r"(?<![\w.])[A-Za-z_][\w\\]*(?:::\w+)?")
KEYWORDS = {"null": "zl_null()", "true": "zl_bool(true)", "false": "zl_bool(false)", "UNKNOWN": "zl_undefined()",
            "[]": "zl_array_value(zl_empty_array())"}


def static_string(literal: str) -> str:
    return f"((zl_value){{.string = ZL_STR({literal}), .tag = ZL_STRING}})"


def string_literal(text: str) -> str:
    if text[0] == "'":
        return c_string(re.sub(r"\\(['\\])", r"\1", text[1:-1]))
    # C's \x takes any number of digits.
    return re.sub(r"\\x[0-9a-fA-F]{2}", lambda escape: escape[0] + '""', text.replace("\\$", "$"))


def constant_value(catalog: Catalog, name: str) -> str:
    owner, _, member = name.rpartition("::")
    if member == "class":
        return static_string(c_string(owner))
    if name in catalog.members:
        return f'zl_read_class_constant(cx, ZL_CLASS(cx, {c_name(owner)}), ZL_STR("{member}"), NULL)'
    if name in catalog.constants and catalog.constants[name].type in ("int", "float", "bool"):
        descriptor = f"zl_native_constant_{c_name(name)}"
        return f"({{ extern const zl_native_constant {descriptor}; {descriptor}.value; }})"
    return f"zl_read_constant(cx, ZL_STR({c_string(name)}), true)"


def default_value(catalog: Catalog, function: Function, text: str) -> str:
    """A C expression of type zl_value, borrowed."""
    if text in KEYWORDS:
        return KEYWORDS[text]
    if re.fullmatch(STRING, text):
        return static_string(string_literal(text))
    text = text.replace("self::", function.owner + "::")
    if CONSTANT_NAME.fullmatch(text):
        return constant_value(catalog, text)
    if re.fullmatch(r"-?\d*\.\d+", text):
        return f"zl_float({text})"
    return f"zl_int({CONSTANT_NAME.sub(lambda name: constant_value(catalog, name[0]) + '.integer', text)})"
