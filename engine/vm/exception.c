// Throwable and the engine's own exception classes.
#include "vm/runtime.h"

//@ interface Throwable extends Stringable
//@ function Throwable::getMessage(): string
//@ function Throwable::getCode()
//@ function Throwable::getFile(): string
//@ function Throwable::getLine(): int
//@ function Throwable::getTrace(): array
//@ function Throwable::getPrevious(): ?Throwable
//@ function Throwable::getTraceAsString(): string

//@ #[NotCloneable] class Exception implements Throwable handlers(exception_handlers)
//@ protected Exception::$message = ""
//@ private string Exception::$string = ""
//@ protected Exception::$code = 0
//@ protected string Exception::$file = ""
//@ protected int Exception::$line = 0
//@ private array Exception::$trace = []
//@ private ?Throwable Exception::$previous = null

//@ #[NotCloneable] class Error implements Throwable handlers(exception_handlers)
//@ protected Error::$message = ""
//@ private string Error::$string = ""
//@ protected Error::$code = 0
//@ protected string Error::$file = ""
//@ protected int Error::$line
//@ private array Error::$trace = []
//@ private ?Throwable Error::$previous = null

//@ class ErrorException extends Exception
//@ protected int ErrorException::$severity = E_ERROR
//@ class CompileError extends Error
//@ class ParseError extends CompileError
//@ class TypeError extends Error
//@ class ArgumentCountError extends TypeError
//@ class ValueError extends Error
//@ class ArithmeticError extends Error
//@ class DivisionByZeroError extends ArithmeticError
//@ class UnhandledMatchError extends Error

enum { SEVERITY_SLOT = ZL_THROWABLE_PREVIOUS + 1 };

static void set_slot(zl_context *cx, zl_object *exception, uint32_t slot, zl_value value) {
    // A subclass that gives the property hooks has moved it to another slot.
    if (!exception->class->slot_properties[slot]) {
        const zl_class *base = exception->class;
        while (!base->slot_properties[slot])
            base = base->parent;
        zl_write_property(cx, exception, base->slot_properties[slot]->name, base, value);
        zl_release(cx, value);
    } else if (exception->slots[slot].tag == ZL_TAG_REFERENCE) {
        zl_reference_assign(cx, exception->slots[slot].reference, value);
    } else {
        zl_replace(cx, &exception->slots[slot], value);
    }
}

// Owned.
static zl_value slot_value(zl_context *cx, zl_object *exception, uint32_t slot) {
    if (ZL_LIKELY(zl_is_defined(exception->slots[slot]))) return zl_retain(zl_deref(exception->slots[slot]));
    const zl_class *base = exception->class;
    while (!base->slot_properties[slot] || !zl_class_is_builtin(base))
        base = base->parent;
    return zl_read_property(cx, exception, base->slot_properties[slot]->name, base->slot_properties[slot]->owner,
                            ZL_ACCESS_READ);
}

static zl_string *slot_text(zl_context *cx, zl_object *exception, uint32_t slot) {
    zl_value value = slot_value(cx, exception, slot);
    zl_string *text = zl_to_string(cx, value);
    zl_release(cx, value);
    return text;
}

static int64_t slot_number(zl_context *cx, zl_object *exception, uint32_t slot) {
    zl_value value = slot_value(cx, exception, slot);
    int64_t number = zl_to_int(cx, value);
    zl_release(cx, value);
    return number;
}

static void initialize_exception(zl_context *cx, zl_object *exception) {
    uint32_t options = cx->settings.exception_ignore_arguments ? ZL_BACKTRACE_IGNORE_ARGUMENTS : 0;
    zl_string *file = zl_current_file(cx);
    set_slot(cx, exception, ZL_THROWABLE_TRACE, zl_array_value(zl_backtrace(cx, cx->frame, options, 0)));
    set_slot(cx, exception, ZL_THROWABLE_FILE, zl_string_value(file ? file : ZL_STR("[no active file]")));
    set_slot(cx, exception, ZL_THROWABLE_LINE, zl_int(zl_current_line(cx)));
}

static const zl_object_handlers exception_handlers = {.initialize = initialize_exception};

zl_object *zl_exception_new(zl_context *cx, const zl_class *class, zl_string *message, int64_t code) {
    zl_object *pending = zl_exception_take(cx); // Defaults may have to be evaluated.
    const zl_value *defaults = zl_class_defaults(cx, class);
    zl_object *exception = zl_object_allocate(cx, class, defaults ? defaults : class->defaults);
    set_slot(cx, exception, ZL_THROWABLE_MESSAGE, zl_string_value(zl_string_retain(message)));
    if (code) set_slot(cx, exception, ZL_THROWABLE_CODE, zl_int(code));
    zl_resume_exception(cx, pending);
    return exception;
}

//@ private function Exception::__clone(): void
//@ private function Error::__clone(): void
static void exception_clone(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_EXCEPTION, "Cannot clone object using __clone()");
}

//@ function Exception::__construct(string $message = "", int $code = 0, ?Throwable $previous = null)
//@ function Error::__construct(string $message = "", int $code = 0, ?Throwable $previous = null)
static void exception_construct(zl_context *cx, zl_object *self, zl_string *message, int64_t code,
                                zl_object *previous) {
    bool has_message = cx->frame->argument_count > 0 && zl_is_defined(cx->frame->registers[0]);
    if (has_message) set_slot(cx, self, ZL_THROWABLE_MESSAGE, zl_string_value(zl_string_retain(message)));
    if (code) set_slot(cx, self, ZL_THROWABLE_CODE, zl_int(code));
    if (previous) set_slot(cx, self, ZL_THROWABLE_PREVIOUS, zl_retain(zl_object_value(previous)));
}

//@ function ErrorException::__construct(string $message = "", int $code = 0, int $severity = E_ERROR,
//@     ?string $filename = null, ?int $line = null, ?Throwable $previous = null)
static void error_exception_construct(zl_context *cx, zl_object *self, zl_string *message, int64_t code,
                                      int64_t severity, zl_string *file, zl_optional_int line, zl_object *previous) {
    exception_construct(cx, self, message, code, previous);
    set_slot(cx, self, SEVERITY_SLOT, zl_int(severity));
    if (file) set_slot(cx, self, ZL_THROWABLE_FILE, zl_string_value(zl_string_retain(file)));
    if (file || line.present) set_slot(cx, self, ZL_THROWABLE_LINE, zl_int(line.present ? line.value : 0));
}

//@ final function ErrorException::getSeverity(): int
static int64_t error_exception_get_severity(zl_context *cx, zl_object *self) {
    return slot_number(cx, self, SEVERITY_SLOT);
}

//@ function Exception::__wakeup(): ~void
//@ function Error::__wakeup(): ~void
static void exception_wakeup(zl_context *cx, zl_object *self) {
    // These two have no declared type to keep unserialize() from putting anything there.
    zl_value *message = &self->slots[ZL_THROWABLE_MESSAGE];
    zl_value *code = &self->slots[ZL_THROWABLE_CODE];
    if (!zl_accepts(ZL_TYPE_STRING | ZL_TYPE_NULL, *message)) zl_replace(cx, message, zl_undefined());
    if (!zl_accepts(ZL_TYPE_INT | ZL_TYPE_NULL, *code)) zl_replace(cx, code, zl_undefined());
}

//@ final function Exception::getMessage(): string
//@ final function Error::getMessage(): string
static zl_string *exception_get_message(zl_context *cx, zl_object *self) {
    return slot_text(cx, self, ZL_THROWABLE_MESSAGE);
}

//@ final function Exception::getCode()
//@ final function Error::getCode()
static zl_value exception_get_code(zl_context *cx, zl_object *self) {
    return slot_value(cx, self, ZL_THROWABLE_CODE);
}

//@ final function Exception::getFile(): string
//@ final function Error::getFile(): string
static zl_string *exception_get_file(zl_context *cx, zl_object *self) {
    return slot_text(cx, self, ZL_THROWABLE_FILE);
}

//@ final function Exception::getLine(): int
//@ final function Error::getLine(): int
static int64_t exception_get_line(zl_context *cx, zl_object *self) {
    return slot_number(cx, self, ZL_THROWABLE_LINE);
}

//@ final function Exception::getTrace(): array
//@ final function Error::getTrace(): array
static zl_array *exception_get_trace(zl_context *cx, zl_object *self) {
    return zl_to_array(cx, self->slots[ZL_THROWABLE_TRACE]);
}

//@ final function Exception::getPrevious(): ?Throwable
//@ final function Error::getPrevious(): ?Throwable
static zl_object *exception_get_previous(zl_context *cx, zl_object *self) {
    zl_value previous = zl_deref(self->slots[ZL_THROWABLE_PREVIOUS]);
    return previous.tag == ZL_TAG_OBJECT ? zl_object_retain(previous.object) : NULL;
}

//@ final function Exception::getTraceAsString(): string
//@ final function Error::getTraceAsString(): string
static zl_string *exception_get_trace_as_string(zl_context *cx, zl_object *self) {
    zl_array *trace = exception_get_trace(cx, self);
    zl_string *text = zl_backtrace_to_string(cx, trace, true);
    zl_array_release(cx, trace);
    return text;
}

static void describe(zl_context *cx, zl_buffer *buffer, zl_object *exception) {
    const zl_class *class = exception->class;
    zl_string *message = slot_text(cx, exception, ZL_THROWABLE_MESSAGE);
    zl_string *file = slot_text(cx, exception, ZL_THROWABLE_FILE);
    zl_string *trace = exception_get_trace_as_string(cx, exception);
    zl_buffer_format(cx, buffer, "%s%s", class->name->bytes, message->length ? ": " : "");
    zl_buffer_add_string(cx, buffer, message);
    bool about_call = class == ZL_CLASS(cx, TypeError) || class == ZL_CLASS(cx, ArgumentCountError);
    if (about_call && strstr(message->bytes, ", called in ")) zl_buffer_add_text(cx, buffer, " and defined");
    zl_buffer_format(cx, buffer, " in %s:%" PRId64 "\nStack trace:\n", file->bytes,
                     slot_number(cx, exception, ZL_THROWABLE_LINE));
    zl_buffer_add_string(cx, buffer, trace);
    zl_string_release(cx, trace);
    zl_string_release(cx, file);
    zl_string_release(cx, message);
}

//@ function Exception::__toString(): string
//@ function Error::__toString(): string
static zl_string *exception_to_string(zl_context *cx, zl_object *self) {
    // By handle, so that a chain that loops ends.
    zl_array *chain = zl_array_new_map(cx, 4);
    zl_object *each = zl_object_retain(self);
    for (; each && !zl_array_find_int(chain, each->handle); each = exception_get_previous(cx, each)) {
        zl_array_set_int(cx, chain, each->handle, zl_object_value(each));
    }
    zl_object_release(cx, each);
    zl_buffer buffer = {0};
    for (uint32_t i = chain->used; i-- > 0;) {
        describe(cx, &buffer, chain->values[i].object);
        if (i > 0) zl_buffer_add_text(cx, &buffer, "\n\nNext ");
    }
    zl_array_release(cx, chain);
    zl_string *text = zl_buffer_finish(cx, &buffer);
    set_slot(cx, self, ZL_THROWABLE_STRING, zl_string_value(zl_string_retain(text)));
    return text;
}
