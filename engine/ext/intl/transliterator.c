// Transliterator.
#include "ext/intl/intl.h"

#include <unicode/utrans.h>

//@ #[NotSerializable] class Transliterator handlers(handlers)
//@ const int Transliterator::FORWARD = UTRANS_FORWARD
//@ const int Transliterator::REVERSE = UTRANS_REVERSE
//@ public readonly string Transliterator::$id

static void close_transliterator(void *handle) {
    utrans_close(handle);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    UTransliterator *handle = zl_intl_begin(cx, original);
    if (handle) zl_intl_adopt(cx, copy, utrans_clone(handle, &(UErrorCode){U_ZERO_ERROR}), close_transliterator);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_intl_object), .release = zl_intl_release, .clone = clone};

//@ final private function Transliterator::__construct()
static void transliterator_construct(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_EXCEPTION, "An object of this type cannot be created with the new operator.");
}

static zl_object *wrap(zl_context *cx, UTransliterator *handle) {
    if (!handle) return NULL;
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, Transliterator));
    zl_intl_adopt(cx, self, handle, close_transliterator);
    int32_t length;
    const UChar *id = utrans_getUnicodeID(handle, &length);
    self->slots[0] = zl_string_value(zl_from_utf16(cx, id, length));
    return self;
}

static zl_object *create(zl_context *cx, zl_string *text, int64_t direction, bool from_rules) {
    zl_intl_begin(cx, NULL);
    if (direction != UTRANS_FORWARD && direction != UTRANS_REVERSE) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be either Transliterator::FORWARD or Transliterator::REVERSE");
        return NULL;
    }
    zl_string *units = zl_to_utf16(cx, NULL, text, from_rules ? "rules" : "id");
    if (!units) return NULL;
    UErrorCode status = U_ZERO_ERROR;
    UParseError where = {0};
    zl_object *self = wrap(cx, from_rules ? utrans_openU(u"RulesTransPHP", -1, (UTransDirection)direction,
                                                         zl_units(units), zl_unit_count(units), &where, &status)
                                          : utrans_openU(zl_units(units), zl_unit_count(units),
                                                         (UTransDirection)direction, NULL, -1, &where, &status));
    zl_string_release(cx, units);
    if (from_rules) zl_intl_check(cx, NULL, status, "parsing of rules failed (parse error at offset %d)", where.offset);
    if (!from_rules) zl_intl_check(cx, NULL, status, "unable to open ICU transliterator with id \"%s\"", text->bytes);
    return self;
}

//@ static function Transliterator::create(string $id, int $direction = Transliterator::FORWARD): ~?Transliterator
//@ function transliterator_create(string $id, int $direction = Transliterator::FORWARD): ?Transliterator
static zl_object *transliterator_create(zl_context *cx, zl_string *id, int64_t direction) {
    return create(cx, id, direction, false);
}

//@ static function Transliterator::createFromRules(string $rules,
//@     int $direction = Transliterator::FORWARD): ~?Transliterator
//@ function transliterator_create_from_rules(string $rules, int $direction = Transliterator::FORWARD): ?Transliterator
static zl_object *transliterator_from_rules(zl_context *cx, zl_string *rules, int64_t direction) {
    return create(cx, rules, direction, true);
}

//@ function Transliterator::createInverse(): ~?Transliterator
//@ function transliterator_create_inverse(Transliterator $transliterator): ?Transliterator
static zl_object *transliterator_inverse(zl_context *cx, zl_object *self) {
    UTransliterator *handle = zl_intl_begin(cx, self);
    UErrorCode status = U_ZERO_ERROR;
    zl_object *inverse = handle ? wrap(cx, utrans_openInverse(handle, &status)) : NULL;
    zl_intl_check(cx, self, status, "could not create inverse ICU transliterator");
    return inverse;
}

//@ static function Transliterator::listIDs(): ~array|false
//@ function transliterator_list_ids(): array|false
static zl_array *transliterator_ids(zl_context *cx) {
    zl_intl_begin(cx, NULL);
    return zl_intl_list(cx, utrans_openIDs(&(UErrorCode){U_ZERO_ERROR}));
}

// In place, on a copy that must fit in `room`.
static int32_t run(UTransliterator *handle, const zl_string *units, int32_t start, int32_t limit, UChar *out,
                   int32_t room, UErrorCode *status) {
    int32_t count = zl_unit_count(units);
    if (count > room) {
        *status = U_BUFFER_OVERFLOW_ERROR;
        return 2 * count;
    }
    u_memcpy(out, zl_units(units), count);
    utrans_transUChars(handle, out, &count, room, start, &limit, status);
    return count;
}

//@ function Transliterator::transliterate(string $string, int $start = 0, int $end = -1): ~string|false
static zl_string *transliterate(zl_context *cx, zl_object *self, zl_string *text, int64_t start, int64_t end) {
    if (!zl_require_at_least(cx, end, -1, zl_intl_argument(cx, 3)) ||
        !zl_require_at_least(cx, start, 0, zl_intl_argument(cx, 2)))
        return NULL;
    if (end != -1 && start > end) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_intl_argument(cx, 2),
                          "must be less than or equal to argument #%u ($end)", zl_intl_argument(cx, 3));
        return NULL;
    }
    UTransliterator *handle = zl_intl_begin(cx, self);
    zl_string *units = handle ? zl_to_utf16(cx, self, text, "string") : NULL, *result = NULL;
    int32_t count = units ? zl_unit_count(units) : 0;
    if (units &&
        zl_intl_check(
            cx, self, start > count || end > count ? U_ILLEGAL_ARGUMENT_ERROR : U_ZERO_ERROR,
            "Neither \"start\" nor the \"end\" arguments can exceed the number of UTF-16 code units (in this case, %d)",
            count)) {
        result = ZL_ICU_TEXT(cx, self, "transliteration failed",
                             run(handle, units, (int32_t)start, end < 0 ? count : (int32_t)end, out, room, &status));
    }
    zl_string_release(cx, units);
    return result;
}

// Opening one costs more than running it on a title, so the request keeps the last that was named.
//@ state
typedef struct last_transliterator {
    zl_string *id;
    void *handle;
    zl_cleanup cleanup;
} last_transliterator;

// An object that does not own its handle, for use at once.
static zl_object *borrow(zl_context *cx, zl_string *id) {
    last_transliterator *last = ZL_STATE(cx, last_transliterator);
    if (last->id && zl_string_equals(last->id, id)) {
        zl_object *self = zl_object_new(cx, ZL_CLASS(cx, Transliterator));
        ZL_DATA(zl_intl_object, self)->handle = last->handle;
        return self;
    }
    zl_object *self = create(cx, id, UTRANS_FORWARD, false);
    if (!self) return NULL;
    zl_cleanup_cancel(&ZL_DATA(zl_intl_object, self)->cleanup);
    zl_cleanup_run(&last->cleanup);
    zl_cleanup_register(cx, &last->cleanup, close_transliterator, last->handle = zl_intl_handle(self));
    zl_string_release(cx, last->id);
    last->id = zl_string_retain(id);
    return self;
}

//@ function transliterator_transliterate(Transliterator|string $transliterator, string $string, int $start = 0,
//@     int $end = -1): string|false
static zl_string *fn_transliterate(zl_context *cx, zl_value given, zl_string *text, int64_t start, int64_t end) {
    zl_object *self = zl_is(given, ZL_OBJECT) ? zl_object_retain(given.object) : borrow(cx, given.string);
    zl_string *result = self ? transliterate(cx, self, text, start, end) : NULL;
    if (!self && !cx->exception) {
        zl_string *message = zl_intl_message(cx, zl_intl_last_error(cx));
        zl_warn(cx, "Could not create transliterator with ID \"%s\" (%s)", given.string->bytes, message->bytes);
        zl_string_release(cx, message);
    }
    zl_object_release(cx, self);
    return result;
}
