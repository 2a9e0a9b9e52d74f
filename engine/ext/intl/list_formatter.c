// IntlListFormatter.
#include "ext/intl/intl.h"

#include <unicode/ulistformatter.h>
#include <unicode/uloc.h>

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class IntlListFormatter handlers(handlers)
//@ const int IntlListFormatter::TYPE_AND = ULISTFMT_TYPE_AND
//@ const int IntlListFormatter::TYPE_OR = ULISTFMT_TYPE_OR
//@ const int IntlListFormatter::TYPE_UNITS = ULISTFMT_TYPE_UNITS
//@ const int IntlListFormatter::WIDTH_WIDE = ULISTFMT_WIDTH_WIDE
//@ const int IntlListFormatter::WIDTH_SHORT = ULISTFMT_WIDTH_SHORT
//@ const int IntlListFormatter::WIDTH_NARROW = ULISTFMT_WIDTH_NARROW

static const zl_object_handlers handlers = {.data_size = sizeof(zl_intl_object), .release = zl_intl_release};

static void close_formatter(void *handle) {
    ulistfmt_close(handle);
}

//@ function IntlListFormatter::__construct(string $locale, int $type = IntlListFormatter::TYPE_AND,
//@     int $width = IntlListFormatter::WIDTH_WIDE)
static void formatter_construct(zl_context *cx, zl_object *self, zl_string *name, int64_t type, int64_t width) {
    zl_intl_begin(cx, NULL);
    const char *locale = name->length <= ZL_LOCALE_LIMIT ? zl_intl_locale(cx, name) : NULL;
    if (!locale) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be less than or equal to %d characters", ZL_LOCALE_LIMIT);
    } else if (!*uloc_getISO3Language(locale)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "\"%s\" is invalid", zl_intl_locale_name(cx, name));
    } else if ((uint64_t)type > ULISTFMT_TYPE_UNITS) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "must be one of IntlListFormatter::TYPE_AND, IntlListFormatter::TYPE_OR, or "
                          "IntlListFormatter::TYPE_UNITS");
    } else if ((uint64_t)width > ULISTFMT_WIDTH_NARROW) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3,
                          "must be one of IntlListFormatter::WIDTH_WIDE, IntlListFormatter::WIDTH_SHORT, or "
                          "IntlListFormatter::WIDTH_NARROW");
    } else {
        UErrorCode status = U_ZERO_ERROR;
        UListFormatter *handle =
            ulistfmt_openForType(locale, (UListFormatterType)type, (UListFormatterWidth)width, &status);
        zl_intl_adopt(cx, self, handle, close_formatter);
        if (!zl_intl_check(cx, self, status, "Constructor failed")) zl_intl_throw(cx);
    }
}

// Each item as UTF-16; NULL after an error.
static zl_array *read_items(zl_context *cx, zl_object *self, const zl_array *items) {
    zl_array *texts = zl_array_new(cx, items->count);
    ZL_ARRAY_EACH (items, position) {
        zl_string *text = zl_to_string(cx, zl_deref(items->values[position]));
        zl_string *units = cx->exception ? NULL : zl_intl_utf16(cx, self, text, "Failed to convert string to UTF-16");
        zl_string_release(cx, text);
        if (!units) {
            zl_array_release(cx, texts);
            return NULL;
        }
        zl_array_push(cx, texts, zl_string_value(units));
    }
    return texts;
}

//@ function IntlListFormatter::format(array $strings): string|false
static zl_string *formatter_format(zl_context *cx, zl_object *self, zl_array *items) {
    UListFormatter *handle = zl_intl_begin(cx, self);
    zl_array *texts = handle ? read_items(cx, self, items) : NULL;
    if (!texts) return NULL;
    const UChar **starts = zl_alloc_array(cx, texts->count + 1, sizeof *starts);
    int32_t *lengths = zl_alloc_array(cx, texts->count + 1, sizeof *lengths);
    for (uint32_t i = 0; i < texts->count; i++) {
        starts[i] = zl_units(texts->values[i].string);
        lengths[i] = zl_unit_count(texts->values[i].string);
    }
    zl_string *list = ZL_ICU_TEXT(cx, self, "Failed to format list",
                                  ulistfmt_format(handle, starts, lengths, (int32_t)texts->count, out, room, &status));
    zl_free(cx, starts);
    zl_free(cx, lengths);
    zl_array_release(cx, texts);
    return list;
}
