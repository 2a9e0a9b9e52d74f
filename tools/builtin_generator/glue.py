"""Writes the file that includes a declaring C file and adds its argument checks and descriptors."""
from .defaults import default_value
from .library import hook_definition
from .model import Catalog, Constant, DeclarationError, File, Function, Parameter, c_name, c_string, function_flags
from .source import TYPE_WORDS, function_source

MASKS = {word: f"ZL_TYPE_{word.upper()}"
         for word in ("null", "false", "true", "bool", "int", "float", "string", "array", "object", "resource")}
MASKS["iterable"] = "ZL_TYPE_ARRAY"
SCALARS = {"int": ("int64_t", "{0}.integer"),
           "float": ("double", "{0}.tag == ZL_INT ? (double){0}.integer : {0}.real"),
           "bool": ("bool", "{0}.tag == ZL_TRUE")}
POINTERS = {"string": "string", "path": "string", "array": "array", "object": "object", "resource": "resource",
            "static": "object", "self": "object"}


def type_members(text: str) -> list[str]:
    return text.replace("?", "null|").split("|") if text else ["mixed"]


def pointer_kind(members: list[str]) -> str | None:
    if len(members) != 1:
        return None
    return POINTERS.get(members[0]) if members[0] in TYPE_WORDS else "object"


class Glue:
    """The glue of one function."""

    def __init__(self, catalog: Catalog, function: Function) -> None:
        self.catalog = catalog
        self.function = function
        self.types = ["zl_context *"]
        self.arguments = ["cx"]
        self.body: list[str] = []
        self.finishers: list[str] = []
        if function.owner and "static" not in function.modifiers:
            self.add_argument("zl_object *", "frame->this")

    def add_argument(self, c_type: str, expression: str) -> None:
        self.types.append(c_type)
        self.arguments.append(expression)

    def type_test(self, parameter: Parameter, value: str) -> str | None:
        """True only if the argument needs no coercion. None when anything will do."""
        members = type_members(parameter.type)
        if "unchecked" in self.function.modifiers:
            return None
        if parameter.by_reference:
            if parameter.type not in ("array", "array|object", "object|array"):
                return None
            value = f"zl_deref({value})"
        if "mixed" in members or parameter.type in ("callable", "?callable"):
            return None
        if parameter.type in ("float", "?float") and parameter.default != "UNKNOWN" and not parameter.variadic:
            members.append("int")
        if parameter.default == "null":
            members.append("null")
        kinds = [member for member in dict.fromkeys(members) if member in MASKS]
        tests = []
        if kinds in (["int"], ["string"], ["array"], ["object"], ["resource"]):
            tests.append(f"zl_is({value}, ZL_{kinds[0].upper()})")
        elif kinds:
            tests.append(f"zl_accepts({' | '.join(MASKS[kind] for kind in kinds)}, {value})")
        if "path" in members:
            tests.append(f"(zl_is({value}, ZL_STRING) && !zl_string_has_nul({value}.string))")
        classes = ["Traversable" if member == "iterable" else member for member in members]
        tests += [f"({value}.tag == ZL_TAG_OBJECT && zl_instance_of({value}, ZL_CLASS(cx, {c_name(name)})))"
                  for name in classes if name in self.catalog.classes]
        return f"({' || '.join(tests) or 'false'})"

    def check_arguments(self) -> None:
        fixed = [parameter for parameter in self.function.parameters if not parameter.variadic]
        required = max((i + 1 for i, parameter in enumerate(fixed) if parameter.default is None), default=0)
        variadic = len(fixed) < len(self.function.parameters)
        tests = [f"count >= {required}"] * (required > 0) + [f"count <= {len(fixed)}"] * (not variadic)
        for i, parameter in enumerate(fixed):
            if test := self.type_test(parameter, f"arguments[{i}]"):
                tests.append(test if i < required else f"(count <= {i} || {test})")
        self.body.append("bool ready = " + (" &&\n        ".join(tests) or "true") + ";")
        if variadic and (test := self.type_test(self.function.parameters[-1], "arguments[i]")):
            self.body.append(f"for (uint32_t i = {len(fixed)}; ready && i < count; i++) ready = {test};")
        self.body.append("if (ZL_UNLIKELY(!ready) && !zl_coerce_arguments(cx, frame)) return zl_undefined();")

    def pass_callable(self, index: int, nullable: bool) -> None:
        present = f"!zl_is(value{index}, ZL_NULL)" if nullable else "true"
        self.body += [f"zl_callable callable{index};",
                      f"if ({present} && !zl_callable_argument(cx, frame, {index}, &callable{index})) {{",
                      *(f"    {line}" for line in self.finishers), "    return zl_undefined();", "}"]
        self.finishers.append(f"if ({present}) zl_callable_finish(cx, &callable{index});")
        self.add_argument("zl_callable *", f"{present} ? &callable{index} : NULL")

    def pass_value(self, index: int, parameter: Parameter) -> None:
        value = f"value{index}"
        members = [member for member in type_members(parameter.type) if member != "null"]
        nullable = "null" in type_members(parameter.type) or parameter.default == "null"
        as_it_is = "PreferReference" in parameter.attributes or "unchecked" in self.function.modifiers
        if as_it_is or (parameter.default == "UNKNOWN" and not parameter.by_reference):
            self.add_argument("zl_value", value)
        elif parameter.by_reference:
            self.add_argument("zl_reference *", f"zl_is({value}, ZL_REFERENCE) ? {value}.reference : NULL")
        elif members == ["callable"]:
            self.pass_callable(index, nullable)
        elif len(members) == 1 and members[0] in SCALARS:
            c_type, read = SCALARS[members[0]]
            read = read.format(value)
            if nullable:
                c_type = f"zl_optional_{members[0]}"
                read = f"({value}.tag == ZL_NULL ? ({c_type}){{0}} : ({c_type}){{{read}, true}})"
            self.add_argument(c_type, read)
        elif kind := pointer_kind(members):
            self.add_argument(f"zl_{kind} *", f"{value}.tag == ZL_NULL ? NULL : " * nullable + f"{value}.{kind}")
        else:
            self.add_argument("zl_value", value)

    def pass_argument(self, index: int, parameter: Parameter) -> None:
        if parameter.variadic:
            self.add_argument("zl_arguments",
                              f"(zl_arguments){{arguments + {index}, count > {index} ? count - {index} : 0}}")
            return
        value = f"arguments[{index}]"
        if parameter.default is not None:
            costly = parameter.default in self.catalog.members and "|" in parameter.type
            default = default_value(self.catalog, self.function, "UNKNOWN" if costly else parameter.default)
            value = f"count > {index} && zl_is_defined({value}) ? {value} : {default}"
        self.body.append(f"__attribute__((unused)) zl_value value{index} = {value};")
        self.pass_value(index, parameter)

    def result(self) -> tuple[str, str]:
        """The C type, and the value made of `result`."""
        declared = self.function.result
        if not declared and self.function.short_name in ("__construct", "__destruct"):
            declared = "void"
        if declared in ("void", "never", "null", "true"):
            return "void", "zl_bool(true)" if declared == "true" else "zl_null()"
        if declared in SCALARS:
            return SCALARS[declared][0], f"zl_{declared}(result)"
        members = type_members(declared)
        kind = pointer_kind([member for member in members if member not in ("null", "false")])
        if not kind or len(members) > 2:
            return "zl_value", "result"
        absent = "zl_bool(false)" if "false" in members else "zl_null()"
        return f"zl_{kind} *", f"result ? zl_{kind}_value(result) : {absent}"

    def lines(self) -> list[str]:
        function, target = self.function, self.function.target
        if not target:
            raise DeclarationError(function.place, f"a C function must follow the declaration of {function.name}")
        self.check_arguments()
        for index, parameter in enumerate(function.parameters):
            self.pass_argument(index, parameter)
        c_type, result = self.result()
        for index, written in enumerate(target.parameters[:len(self.types)]):
            if written.strip().startswith("const "):
                self.types[index] = "const " + self.types[index]
        expected = f"{c_type} ({', '.join(self.types)})"
        call = f"{target.name}({', '.join(self.arguments)});"
        body = ["__attribute__((unused)) zl_value *arguments = frame->registers;",
                "__attribute__((unused)) uint32_t count = frame->argument_count;", *self.body,
                call if c_type == "void" else f"{c_type} result = {call}", *self.finishers, f"return {result};"]
        return [f'_Static_assert(__builtin_types_compatible_p(__typeof__({target.name}), {expected}), '
                f'"{function.place.path}:{function.place.line}: {target.name} must be {expected}");',
                f"{'' if function.owner or function.place.library else 'static '}zl_value "
                f"zl_glue_{c_name(function.name)}(zl_context *cx, zl_frame *frame) {{",
                *(f"    {line}" for line in body), "}"]


def function_descriptor(function: Function) -> str:
    name = c_name(function.name)
    return (f"const zl_native_function zl_native_function_{name} = {{{c_string(function.name)}, "
            f'"{function.place.extension}", {c_string(function_source(function))}, zl_glue_{name}, '
            f"{function_flags(function)}}};")


def constant_descriptor(constant: Constant) -> str:
    value = {"int": ".value = {{.integer = (int64_t)({0}), .tag = ZL_INT}}",
             "float": ".value = {{.real = ({0}), .tag = ZL_FLOAT}}",
             "bool": ".value = {{.tag = ({0}) ? ZL_TRUE : ZL_FALSE}}",
             "string": ".value = {{.tag = ZL_STRING}}, .text = {0}",
             "": ".compute = {0}"}[constant.type].format(constant.expression)
    return (f"const zl_native_constant zl_native_constant_{c_name(constant.name)} = {{{c_string(constant.name)}, "
            f'"{constant.place.extension}", {value}, .deprecation = {constant.deprecation or "NULL"}}};')


def glue_file(catalog: Catalog, file: File) -> str:
    lines = [f"// Generated by tools/generate_builtins from {file.path}.", f'#include "{file.path}"',
             '#include "vm/builtin.h"']
    for function in file.functions:
        if not catalog.is_abstract(function):
            lines += ["", *Glue(catalog, function).lines()]
        if not function.owner and not function.place.library:
            lines.append(function_descriptor(function))
    lines += [constant_descriptor(constant) for constant in file.constants]
    # The tables, which are in another file, reach this one's static definitions through these names.
    lines += [f"extern const zl_object_handlers zl_handlers_{c_name(item.name)} "
              f'__attribute__((alias("{item.handlers}")));' for item in file.classes if item.handlers]
    lines += [f"bool zl_on_change_{c_name(setting.name)}(zl_context *cx, zl_string *value, zl_ini_stage stage) "
              f"{{ return {setting.on_change}(cx, value, stage); }}" for setting in file.settings if setting.on_change]
    lines += map(hook_definition, file.hooks)
    if file.observer:
        lines.append('extern const zl_observer {} __attribute__((alias("{}")));'.format(*file.observer))
    return "\n".join(lines) + "\n"
