"""What the tables need in place of the code and data that lie in a shared extension."""
from .model import Constant, Function, Hook, Setting, c_name, c_string


def forwarder(library: str, result: str, symbol: str, parameters: str, arguments: str) -> str:
    """A static function of the symbol's name that loads the extension and calls the real one."""
    return (f"static {result} {symbol}({parameters}) {{ static void *_Atomic cache; "
            f'return ((__typeof__(&{symbol}))zl_library_cached(cx, "{library}", "{symbol}", &cache))({arguments}); }}')


def glue_declaration(function: Function) -> str:
    symbol = f"zl_glue_{c_name(function.name)}"
    if function.place.library:
        return forwarder(function.place.library, "zl_value", symbol, "zl_context *cx, zl_frame *frame", "cx, frame")
    return f"zl_value {symbol}(zl_context *, zl_frame *);"


def on_change_declaration(setting: Setting) -> str:
    symbol = f"zl_on_change_{c_name(setting.name)}"
    parameters = "zl_context *cx, zl_string *value, zl_ini_stage stage"
    if setting.place.library:
        return forwarder(setting.place.library, "bool", symbol, parameters, "cx, value, stage")
    return f"bool {symbol}({parameters});"


def constant_stand_in(constant: Constant) -> str:
    symbol = f"zl_native_constant_{c_name(constant.name)}"
    return (f'static const zl_native_constant {symbol} = {{{c_string(constant.name)}, "{constant.place.extension}", '
            f'.library = "{constant.place.library}", .text = "{symbol}"}};')


def hook_declaration(hook: Hook) -> str:
    """An extension's hook runs only once the extension has been loaded, and has left its address."""
    if not hook.place.library:
        return f"void {hook.name}(zl_context *);"
    return (f"void (*_Atomic {hook.name}_address)(zl_context *); static void {hook.name}(zl_context *cx) "
            f"{{ if ({hook.name}_address) {hook.name}_address(cx); }}")


def hook_definition(hook: Hook) -> str:
    if not hook.place.library:
        return f"void {hook.name}(zl_context *cx) {{ {hook.function}(cx); }}"
    starts = hook.point == "ZL_HOOK_MODULE_STARTUP"
    action = f"{hook.function}(NULL)" if starts else f"{hook.name}_address = {hook.function}"
    return (f"extern void (*_Atomic {hook.name}_address)(zl_context *); "
            f"__attribute__((constructor)) static void {hook.name}(void) {{ {action}; }}")
