"""Writes builtins.c: everything that depends on the declarations of more than one file."""
from .glue import constant_descriptor, function_descriptor
from .library import constant_stand_in, glue_declaration, hook_declaration, on_change_declaration
from .model import Catalog, Class, Place, Setting, c_name, c_string, function_flags
from .source import class_source


def class_descriptor(catalog: Catalog, index: int, item: Class) -> list[str]:
    name = c_name(item.name)
    methods = [method for method in item.methods if not catalog.is_abstract(method)]
    lines = list(map(glue_declaration, methods))
    handlers = "NULL"
    if item.handlers and item.place.library:
        handlers = f'NULL, "{item.place.library}", "zl_handlers_{name}"'
    elif item.handlers:
        handlers = f"&zl_handlers_{name}"
        lines.append(f"extern const zl_object_handlers zl_handlers_{name};")
    lines.append(f"static const zl_native_method methods_of_{name}[] = {{")
    lines += [f'    {{"{method.short_name.lower()}", zl_glue_{c_name(method.name)}, {function_flags(method)}}},'
              for method in methods]
    lines += ["};", f"const zl_native_class zl_native_class_{name} = {{{index}, {len(methods)}, "
                    f'{c_string(item.name)}, "{item.place.extension}",']
    lines += ["    " + c_string(line + " ") for line in class_source(item)]
    return lines + [f"    , methods_of_{name}, {handlers}}};"]


def setting_descriptor(index: int, setting: Setting) -> list[str]:
    name = c_name(setting.name)
    on_change = f"zl_on_change_{name}" if setting.on_change else "NULL"
    return [on_change_declaration(setting)] * bool(setting.on_change) + [
        f'const zl_native_ini zl_native_ini_{name} = {{{index}, {setting.access}, "{setting.name}", '
        f'"{setting.place.extension}", {setting.default}, {on_change}, {str(setting.eager).lower()}}};']


def entries(array: str, kind: str, names_by_key: dict[str, str]) -> list[str]:
    symbols = [(key, f"zl_native_{kind}_{c_name(names_by_key[key])}") for key in sorted(names_by_key)]
    return [*(f"extern const zl_native_{kind} {symbol};" for _, symbol in symbols if kind not in ("class", "ini")),
            f"static const zl_native_entry {array}[] = {{",
            *(f"    {{{c_string(key)}, &{symbol}}}," for key, symbol in symbols), "};"]


def constant_key(name: str) -> str:
    namespace, separator, last = name.rpartition("\\")
    return namespace.lower() + separator + last


def name_tables(catalog: Catalog) -> list[str]:
    """The descriptors of classes and settings must come before these."""
    tables = [
        ("functions", "function", {name.lower(): name for name in catalog.functions if "::" not in name}),
        ("classes", "class", {name.lower(): name for name in catalog.classes}),
        ("constants", "constant", {constant_key(name): name for name in catalog.constants if "::" not in name}),
        ("class_constants", "constant", {name: name for name in catalog.constants if "::" in name}),
        ("settings", "ini", {name: name for name in catalog.settings})]
    return [*(line for table in tables for line in entries(*table)),
            "#define LIST(array) {array, ZL_COUNT_OF(array)}"]


def sorted_lists(catalog: Catalog) -> list[str]:
    return [
        *name_tables(catalog),
        "const zl_native_list zl_native_symbols[ZL_SYMBOL_KINDS] = {LIST(functions), LIST(classes), LIST(constants)};",
        "const zl_native_list zl_native_class_constants = LIST(class_constants);",
        "const zl_native_list zl_native_settings = LIST(settings);"]


def states(catalog: Catalog, lasting: bool) -> list[str]:
    names = [state.name for state in catalog.states.values() if state.lasting == lasting]
    return [*(f"const uint32_t {name} = {index};" for index, name in enumerate(names)),
            f'_Static_assert({len(names)} <= ZL_STATE_LIMIT, "too many states");']


def hooks(catalog: Catalog) -> list[str]:
    return [*map(hook_declaration, catalog.hooks.values()), "const zl_native_hook zl_native_hooks[] = {",
            *(f"    {{{hook.point}, {hook.name}}}," for hook in catalog.hooks.values()), "};",
            f"const uint32_t zl_native_hook_count = {len(catalog.hooks)};"]


def extensions(catalog: Catalog) -> str:
    names = {item.place.extension for item in catalog.functions.values()}
    names |= {item.place.extension for item in catalog.classes.values()}
    names |= {item.place.extension for item in catalog.constants.values()}
    listed = "".join(f'"{name}", ' for name in ["Core", *sorted(names - {"Core"}, key=str.lower)])
    return f"const char *const zl_native_extensions[] = {{{listed}NULL}};"


def libraries(catalog: Catalog) -> list[str]:
    lines = [constant_stand_in(constant) for constant in catalog.constants.values() if constant.place.library]
    for function in catalog.functions.values():
        if function.place.library and not function.owner:
            lines += [glue_declaration(function), function_descriptor(function)]
    names = {Place(file.path, 0, "").library for file in catalog.files} - {""}
    listed = "".join(f'"{name}", ' for name in sorted(names))
    return [*lines, f"const char *const zl_native_libraries[] = {{{listed}NULL}};"]


def tables_file(catalog: Catalog) -> str:
    lines = ["// Generated by tools/generate_builtins.", '#include "code/library.h"',
             '#include "code/native.h"', *libraries(catalog)]
    for file in catalog.files:
        if file.path.endswith(".h") and file.constants:
            lines += [f'#include "{file.path}"', *map(constant_descriptor, file.constants)]
    # An index is also the item's position in its sorted list.
    for index, name in enumerate(sorted(catalog.classes, key=str.lower)):
        lines += class_descriptor(catalog, index, catalog.classes[name])
    for index, name in enumerate(catalog.settings):
        lines += setting_descriptor(index, catalog.settings[name])
    lines += sorted_lists(catalog) + states(catalog, False) + states(catalog, True) + hooks(catalog)
    fresh = "".join(f"&{state.name}, " for state in catalog.states.values() if state.fresh)
    lines.append(f"const uint32_t *const zl_native_fresh_states[] = {{{fresh}NULL}};")
    counts = [sum(state.lasting == lasting for state in catalog.states.values()) for lasting in (False, True)]
    lines.append(f"const uint32_t zl_native_state_counts[2] = {{{counts[0]}, {counts[1]}}};")
    return "\n".join([*lines, extensions(catalog), ""])
