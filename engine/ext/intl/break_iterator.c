// IntlBreakIterator and its kin, and IntlIterator, which walks their parts or a list of names.
#include "ext/intl/intl.h"

#include <stdlib.h>
#include <unicode/ubrk.h>
#include <unicode/utf8.h>

//@ #[NotSerializable] class IntlBreakIterator implements IteratorAggregate handlers(handlers)
//@ const int IntlBreakIterator::DONE = UBRK_DONE
//@ const int IntlBreakIterator::WORD_NONE = UBRK_WORD_NONE
//@ const int IntlBreakIterator::WORD_NONE_LIMIT = UBRK_WORD_NONE_LIMIT
//@ const int IntlBreakIterator::WORD_NUMBER = UBRK_WORD_NUMBER
//@ const int IntlBreakIterator::WORD_NUMBER_LIMIT = UBRK_WORD_NUMBER_LIMIT
//@ const int IntlBreakIterator::WORD_LETTER = UBRK_WORD_LETTER
//@ const int IntlBreakIterator::WORD_LETTER_LIMIT = UBRK_WORD_LETTER_LIMIT
//@ const int IntlBreakIterator::WORD_KANA = UBRK_WORD_KANA
//@ const int IntlBreakIterator::WORD_KANA_LIMIT = UBRK_WORD_KANA_LIMIT
//@ const int IntlBreakIterator::WORD_IDEO = UBRK_WORD_IDEO
//@ const int IntlBreakIterator::WORD_IDEO_LIMIT = UBRK_WORD_IDEO_LIMIT
//@ const int IntlBreakIterator::LINE_SOFT = UBRK_LINE_SOFT
//@ const int IntlBreakIterator::LINE_SOFT_LIMIT = UBRK_LINE_SOFT_LIMIT
//@ const int IntlBreakIterator::LINE_HARD = UBRK_LINE_HARD
//@ const int IntlBreakIterator::LINE_HARD_LIMIT = UBRK_LINE_HARD_LIMIT
//@ const int IntlBreakIterator::SENTENCE_TERM = UBRK_SENTENCE_TERM
//@ const int IntlBreakIterator::SENTENCE_TERM_LIMIT = UBRK_SENTENCE_TERM_LIMIT
//@ const int IntlBreakIterator::SENTENCE_SEP = UBRK_SENTENCE_SEP
//@ const int IntlBreakIterator::SENTENCE_SEP_LIMIT = UBRK_SENTENCE_SEP_LIMIT
//@ #[NotSerializable] class IntlRuleBasedBreakIterator extends IntlBreakIterator
//@ #[NotSerializable] class IntlCodePointBreakIterator extends IntlBreakIterator
//@ #[NotSerializable] #[NotCloneable] class IntlIterator implements Iterator handlers(iterator_handlers)
//@ #[NotSerializable] #[NotCloneable] class IntlPartsIterator extends IntlIterator

//@ constants IntlPartsIterator
enum { KEY_SEQUENTIAL, KEY_LEFT, KEY_RIGHT };

// One that breaks at code points has no ICU iterator: its handle is its own data.
typedef struct break_data {
    zl_string *text; // ICU reads it in place. NULL until it is set.
    int32_t position;
    UChar32 last_code_point;
    _Alignas(16) zl_intl_object common;
} break_data;

static break_data *data_of(zl_object *self) {
    return ZL_DATA(break_data, self);
}

// NULL for code points.
static UBreakIterator *rules_of(const break_data *data) {
    return data->common.handle == data ? NULL : data->common.handle;
}

static break_data *begin(zl_context *cx, zl_object *self) {
    return zl_intl_begin(cx, self) ? data_of(self) : NULL;
}

static void close_iterator(void *handle) {
    ubrk_close(handle);
}

static void release(zl_context *cx, zl_object *self) {
    zl_intl_release(cx, self);
    zl_string_release(cx, data_of(self)->text);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    if (!zl_intl_original(cx, original)) return;
    break_data *from = data_of(original), *to = data_of(copy);
    *to = (break_data){from->text ? zl_string_retain(from->text) : NULL, from->position, from->last_code_point};
    if (rules_of(from)) {
        zl_intl_adopt(cx, copy, ubrk_clone(rules_of(from), &(UErrorCode){U_ZERO_ERROR}), close_iterator);
    } else {
        to->common.handle = to;
    }
}

static int32_t position_of(const break_data *data) {
    return rules_of(data) ? ubrk_current(rules_of(data)) : data->position;
}

static zl_string *text_of(const break_data *data) {
    return data->text ? data->text : zl_empty_string();
}

static zl_string *compiled_rules(zl_context *cx, UBreakIterator *iterator) {
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = iterator ? ubrk_getBinaryRules(iterator, NULL, 0, &status) : 0;
    zl_string *rules = zl_string_alloc(cx, (size_t)length, 1);
    if (length) ubrk_getBinaryRules(iterator, (uint8_t *)rules->bytes, length, &status);
    return rules;
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    const zl_class *class = ZL_CLASS(cx, IntlBreakIterator);
    if (!zl_instance_of(left, class) || !zl_instance_of(right, class)) return 1;
    const break_data *first = data_of(left.object), *second = data_of(right.object);
    if (position_of(first) != position_of(second) || !zl_string_equals(text_of(first), text_of(second))) return 1;
    zl_string *first_rules = compiled_rules(cx, rules_of(first)), *second_rules = compiled_rules(cx, rules_of(second));
    bool differ = !zl_string_equals(first_rules, second_rules);
    zl_string_release(cx, first_rules);
    zl_string_release(cx, second_rules);
    return differ;
}

static zl_array *properties(zl_context *cx, zl_object *self, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    const break_data *data = data_of(self);
    zl_array *facts = zl_array_new_map(cx, 3);
    zl_array_set(cx, facts, ZL_STR("valid"), zl_bool(data->common.handle != NULL));
    if (!data->common.handle) return facts;
    zl_array_set(cx, facts, ZL_STR("text"), data->text ? zl_retain(zl_string_value(data->text)) : zl_null());
    zl_array_set(cx, facts, ZL_STR("type"),
                 zl_string_value(rules_of(data) ? ZL_STR("RuleBasedBreakIterator") : ZL_STR("CodePointBreakIterator")));
    return facts;
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(break_data), .release = release, .clone = clone, .compare = compare, .properties = properties};

static zl_object *create(zl_context *cx, UBreakIteratorType type, const zl_string *name) {
    zl_intl_begin(cx, NULL);
    const char *locale = zl_intl_locale(cx, name);
    if (!locale) return NULL;
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, IntlRuleBasedBreakIterator));
    UErrorCode status = U_ZERO_ERROR;
    zl_intl_adopt(cx, self, ubrk_open(type, locale, NULL, 0, &status), close_iterator);
    if (zl_intl_check(cx, NULL, status, "error creating BreakIterator")) return self;
    zl_object_release(cx, self);
    return NULL;
}

//@ static function IntlBreakIterator::createCharacterInstance(?string $locale = null): ~?IntlBreakIterator
static zl_object *break_create_character(zl_context *cx, zl_string *locale) {
    return create(cx, UBRK_CHARACTER, locale);
}

//@ static function IntlBreakIterator::createWordInstance(?string $locale = null): ~?IntlBreakIterator
static zl_object *break_create_word(zl_context *cx, zl_string *locale) {
    return create(cx, UBRK_WORD, locale);
}

//@ static function IntlBreakIterator::createLineInstance(?string $locale = null): ~?IntlBreakIterator
static zl_object *break_create_line(zl_context *cx, zl_string *locale) {
    return create(cx, UBRK_LINE, locale);
}

//@ static function IntlBreakIterator::createSentenceInstance(?string $locale = null): ~?IntlBreakIterator
static zl_object *break_create_sentence(zl_context *cx, zl_string *locale) {
    return create(cx, UBRK_SENTENCE, locale);
}

//@ static function IntlBreakIterator::createTitleInstance(?string $locale = null): ~?IntlBreakIterator
static zl_object *break_create_title(zl_context *cx, zl_string *locale) {
    return create(cx, UBRK_TITLE, locale);
}

//@ static function IntlBreakIterator::createCodePointInstance(): ~IntlCodePointBreakIterator
static zl_object *break_create_code_point(zl_context *cx) {
    zl_intl_begin(cx, NULL);
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, IntlCodePointBreakIterator));
    data_of(self)->common.handle = data_of(self);
    data_of(self)->last_code_point = U_SENTINEL;
    return self;
}

// The source that compiled rules carry, or NULL. ICU would trust their tables, so only the source is ever used.
static zl_string *source_of(zl_context *cx, const zl_string *compiled) {
    enum { MAGIC = 0xB1A0 };
    struct {
        uint32_t magic, version, length, categories, tables[6], source, source_length;
    } header;
    if (compiled->length < sizeof header) return NULL;
    memcpy(&header, compiled->bytes, sizeof header);
    if (header.magic != MAGIC || (uint64_t)header.source + header.source_length > compiled->length) return NULL;
    return zl_string_new(cx, compiled->bytes + header.source, header.source_length);
}

//@ function IntlRuleBasedBreakIterator::__construct(string $rules, bool $compiled = false)
static void rules_construct(zl_context *cx, zl_object *self, zl_string *rules, bool compiled) {
    zl_intl_begin(cx, NULL);
    zl_string *source = compiled ? source_of(cx, rules) : zl_string_retain(rules);
    UErrorCode status = U_ZERO_ERROR;
    zl_string *units = source ? zl_try_utf16(cx, source, &status) : NULL;
    zl_string_release(cx, source);
    if (!units) {
        zl_intl_refuse(cx, compiled ? "unable to create instance from compiled rules"
                                    : "rules were not a valid UTF-8 string");
        return;
    }
    UParseError place = {0};
    UBreakIterator *iterator = ubrk_openRules(zl_units(units), zl_unit_count(units), NULL, 0, &place, &status);
    zl_string_release(cx, units);
    if (U_SUCCESS(status)) {
        zl_intl_adopt(cx, self, iterator, close_iterator);
        return;
    }
    zl_string *where = zl_intl_describe_place(cx, &place);
    zl_intl_refuse(cx, "unable to create RuleBasedBreakIterator from rules (%s)", where->bytes);
    zl_string_release(cx, where);
}

//@ function IntlRuleBasedBreakIterator::getBinaryRules(): ~string|false
static zl_string *rules_compiled(zl_context *cx, zl_object *self) {
    return begin(cx, self) ? compiled_rules(cx, rules_of(data_of(self))) : NULL;
}

//@ function IntlRuleBasedBreakIterator::getRules(): ~string|false
static zl_string *rules_source(zl_context *cx, zl_object *self) {
    zl_string *compiled = rules_compiled(cx, self), *source = compiled ? source_of(cx, compiled) : NULL;
    zl_string_release(cx, compiled);
    return source;
}

//@ function IntlRuleBasedBreakIterator::getRuleStatus(): ~int
static int64_t rules_status(zl_context *cx, zl_object *self) {
    break_data *data = begin(cx, self);
    return data && rules_of(data) ? ubrk_getRuleStatus(rules_of(data)) : 0;
}

//@ function IntlRuleBasedBreakIterator::getRuleStatusVec(): ~array|false
static zl_array *rules_statuses(zl_context *cx, zl_object *self) {
    UBreakIterator *iterator = zl_intl_begin(cx, self);
    if (!iterator) return NULL;
    int32_t count = ubrk_getRuleStatusVec(iterator, NULL, 0, &(UErrorCode){U_ZERO_ERROR});
    int32_t *values = zl_alloc_array(cx, (size_t)count + 1, sizeof *values);
    ubrk_getRuleStatusVec(iterator, values, count, &(UErrorCode){U_ZERO_ERROR});
    zl_array *statuses = zl_array_new(cx, (size_t)count);
    for (int32_t i = 0; i < count; i++)
        zl_array_push(cx, statuses, zl_int(values[i]));
    zl_free(cx, values);
    return statuses;
}

//@ function IntlCodePointBreakIterator::getLastCodePoint(): ~int
static int64_t break_last_code_point(zl_context *cx, zl_object *self) {
    return begin(cx, self) ? data_of(self)->last_code_point : 0;
}

//@ function IntlBreakIterator::getText(): ~?string
static zl_string *break_text(zl_context *cx, zl_object *self) {
    return begin(cx, self) && data_of(self)->text ? zl_string_retain(data_of(self)->text) : NULL;
}

//@ function IntlBreakIterator::setText(string $text): ~bool
static bool break_set_text(zl_context *cx, zl_object *self, zl_string *text) {
    break_data *data = begin(cx, self);
    if (!data) return false;
    UErrorCode status = text->length < INT32_MAX ? U_ZERO_ERROR : U_INDEX_OUTOFBOUNDS_ERROR;
    if (rules_of(data)) {
        UText view = UTEXT_INITIALIZER;
        ubrk_setUText(rules_of(data), utext_openUTF8(&view, text->bytes, (int64_t)text->length, &status), &status);
        utext_close(&view);
    }
    if (!zl_intl_check(cx, self, status, "error calling BreakIterator::setText()")) return false;
    zl_string_release(cx, data->text);
    data->text = zl_string_retain(text);
    data->position = 0;
    data->last_code_point = U_SENTINEL;
    return true;
}

//@ function IntlBreakIterator::getLocale(int $type): ~string|false
static zl_string *break_locale(zl_context *cx, zl_object *self, int64_t type) {
    break_data *data = begin(cx, self);
    UErrorCode status = (uint64_t)type <= ULOC_VALID_LOCALE ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR;
    if (!data || !zl_intl_check(cx, NULL, status, "invalid locale type")) return NULL;
    const char *name = rules_of(data) ? ubrk_getLocaleByType(rules_of(data), (ULocDataLocaleType)type, &status) : NULL;
    return zl_string_from_c(cx, name ? name : "");
}

// To the start of the code point at an offset, or the nearer end.
static int32_t seek_code_point(break_data *data, int32_t offset) {
    const zl_string *text = text_of(data);
    offset = offset < 0 ? 0 : (int32_t)zl_min_size((size_t)offset, text->length);
    U8_SET_CP_START((const uint8_t *)text->bytes, 0, offset);
    data->last_code_point = U_SENTINEL;
    return data->position = offset;
}

static int32_t step_forward(break_data *data) {
    if (rules_of(data)) return ubrk_next(rules_of(data));
    const zl_string *text = text_of(data);
    data->last_code_point = U_SENTINEL;
    if ((size_t)data->position == text->length) return UBRK_DONE;
    U8_NEXT_OR_FFFD(text->bytes, data->position, (int32_t)text->length, data->last_code_point);
    return data->position;
}

static int32_t step_back(break_data *data) {
    if (rules_of(data)) return ubrk_previous(rules_of(data));
    data->last_code_point = U_SENTINEL;
    if (data->position == 0) return UBRK_DONE;
    U8_PREV_OR_FFFD(text_of(data)->bytes, 0, data->position, data->last_code_point);
    return data->position;
}

//@ function IntlBreakIterator::current(): ~int
static int64_t break_current(zl_context *cx, zl_object *self) {
    return begin(cx, self) ? position_of(data_of(self)) : 0;
}

//@ function IntlBreakIterator::first(): ~int
static int64_t break_first(zl_context *cx, zl_object *self) {
    break_data *data = begin(cx, self);
    if (!data) return UBRK_DONE;
    return rules_of(data) ? ubrk_first(rules_of(data)) : seek_code_point(data, 0);
}

//@ function IntlBreakIterator::last(): ~int
static int64_t break_last(zl_context *cx, zl_object *self) {
    break_data *data = begin(cx, self);
    if (!data) return UBRK_DONE;
    return rules_of(data) ? ubrk_last(rules_of(data)) : seek_code_point(data, INT32_MAX);
}

//@ function IntlBreakIterator::previous(): ~int
static int64_t break_previous(zl_context *cx, zl_object *self) {
    return begin(cx, self) ? step_back(data_of(self)) : UBRK_DONE;
}

static break_data *begin_at(zl_context *cx, zl_object *self, int64_t offset) {
    return zl_intl_require_int32(cx, offset, 1) ? begin(cx, self) : NULL;
}

//@ function IntlBreakIterator::next(?int $offset = null): ~int
static int64_t break_next(zl_context *cx, zl_object *self, zl_optional_int given) {
    int64_t steps = given.present ? given.value : 1;
    break_data *data = begin_at(cx, self, steps);
    int32_t position = data ? position_of(data) : UBRK_DONE;
    for (int64_t left = data ? llabs(steps) : 0; left > 0 && position != UBRK_DONE; left--)
        position = steps > 0 ? step_forward(data) : step_back(data);
    return position;
}

//@ function IntlBreakIterator::following(int $offset): ~int
static int64_t break_following(zl_context *cx, zl_object *self, int64_t offset) {
    break_data *data = begin_at(cx, self, offset);
    if (!data) return UBRK_DONE;
    if (rules_of(data)) return ubrk_following(rules_of(data), (int32_t)offset);
    seek_code_point(data, (int32_t)offset);
    return step_forward(data);
}

//@ function IntlBreakIterator::preceding(int $offset): ~int
static int64_t break_preceding(zl_context *cx, zl_object *self, int64_t offset) {
    break_data *data = begin_at(cx, self, offset);
    if (!data) return UBRK_DONE;
    if (rules_of(data)) return ubrk_preceding(rules_of(data), (int32_t)offset);
    seek_code_point(data, (int32_t)offset);
    return step_back(data);
}

//@ function IntlBreakIterator::isBoundary(int $offset): ~bool
static bool break_is_boundary(zl_context *cx, zl_object *self, int64_t offset) {
    break_data *data = begin_at(cx, self, offset);
    if (!data) return false;
    return rules_of(data) ? ubrk_isBoundary(rules_of(data), (int32_t)offset)
                          : seek_code_point(data, (int32_t)offset) == offset;
}

typedef struct boundary_walk {
    int64_t index;
    int64_t position;
} boundary_walk;

static void rewind_boundaries(zl_context *cx, zl_object *self, void *walk) {
    *(boundary_walk *)walk = (boundary_walk){0, break_first(cx, self)};
}

static bool has_boundary(zl_context *cx, zl_object *self, void *walk) {
    return ((boundary_walk *)walk)->position != UBRK_DONE;
}

static zl_value current_boundary(zl_context *cx, zl_object *self, void *walk) {
    return zl_int(((boundary_walk *)walk)->position);
}

static zl_value boundary_index(zl_context *cx, zl_object *self, void *walk) {
    return zl_int(((boundary_walk *)walk)->index);
}

static void next_boundary(zl_context *cx, zl_object *self, void *state) {
    boundary_walk *walk = state;
    *walk = (boundary_walk){walk->index + 1, step_forward(data_of(self))};
}

//@ function IntlBreakIterator::getIterator(): Iterator
static zl_object *break_iterator(zl_context *cx, zl_object *self) {
    static const zl_iteration iteration = {sizeof(boundary_walk), rewind_boundaries, has_boundary,
                                           current_boundary,      boundary_index,    next_boundary};
    return begin(cx, self) ? zl_internal_iterator_new(cx, self, &iteration) : NULL;
}

typedef struct iterator_data {
    zl_value source;    // A list of names, or the IntlBreakIterator whose parts these are.
    zl_string *current; // NULL before the start and at the end.
    int64_t taken;
    int64_t key;
    int64_t key_type;
} iterator_data;

static void release_iterator(zl_context *cx, zl_object *self) {
    zl_release(cx, ZL_DATA(iterator_data, self)->source);
    zl_string_release(cx, ZL_DATA(iterator_data, self)->current);
}

static void traverse_iterator(zl_visitor *visitor, zl_object *self) {
    zl_visit(visitor, ZL_DATA(iterator_data, self)->source);
}

static const zl_object_handlers iterator_handlers = {
    .data_size = sizeof(iterator_data), .release = release_iterator, .traverse = traverse_iterator};

zl_object *zl_intl_iterator(zl_context *cx, zl_array *names) {
    if (!names) return NULL;
    zl_object *iterator = zl_object_new(cx, ZL_CLASS(cx, IntlIterator));
    ZL_DATA(iterator_data, iterator)->source = zl_array_value(names);
    return iterator;
}

//@ unchecked function IntlBreakIterator::getPartsIterator(
//@     string $type = IntlPartsIterator::KEY_SEQUENTIAL): ~IntlPartsIterator
static zl_object *break_parts(zl_context *cx, zl_object *self, zl_value given) {
    zl_value type = zl_is(given, ZL_STRING) ? zl_numeric_value(given.string)
                    : zl_is_defined(given)  ? given
                                            : zl_int(KEY_SEQUENTIAL);
    if (!zl_is(type, ZL_INT)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type int, %s given", zl_type_name(given));
    } else if ((uint64_t)type.integer > KEY_RIGHT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1,
                          "must be one of IntlPartsIterator::KEY_SEQUENTIAL, IntlPartsIterator::KEY_LEFT, or "
                          "IntlPartsIterator::KEY_RIGHT");
    }
    if (cx->exception || !begin(cx, self)) return NULL;
    zl_object *iterator = zl_object_new(cx, ZL_CLASS(cx, IntlPartsIterator));
    *ZL_DATA(iterator_data, iterator) =
        (iterator_data){.source = zl_object_value(zl_object_retain(self)), .key_type = type.integer};
    return iterator;
}

static iterator_data *begin_iterator(zl_context *cx, zl_object *self) {
    zl_intl_begin(cx, NULL);
    iterator_data *data = ZL_DATA(iterator_data, self);
    if (zl_is_defined(data->source)) return data;
    zl_throw(cx, ZL_ERROR, "Found unconstructed IntlIterator");
    return NULL;
}

static zl_string *take_part(zl_context *cx, iterator_data *data) {
    break_data *breaks = data_of(data->source.object);
    int32_t start = position_of(breaks), end = step_forward(breaks);
    if (start == UBRK_DONE || end == UBRK_DONE) return NULL;
    if (data->key_type != KEY_SEQUENTIAL) data->key = data->key_type == KEY_LEFT ? start : end;
    return zl_string_slice(cx, text_of(breaks), (size_t)start, (size_t)(end - start));
}

//@ function IntlIterator::next(): ~void
static void iterator_next(zl_context *cx, zl_object *self) {
    iterator_data *data = begin_iterator(cx, self);
    if (!data) return;
    zl_string_release(cx, data->current);
    data->current = NULL;
    data->key = data->taken++;
    if (zl_is(data->source, ZL_OBJECT)) {
        data->current = take_part(cx, data);
    } else if (data->key < data->source.array->count) {
        data->current = zl_string_retain(data->source.array->values[data->key].string);
    }
}

//@ function IntlIterator::rewind(): ~void
static void iterator_rewind(zl_context *cx, zl_object *self) {
    iterator_data *data = ZL_DATA(iterator_data, self);
    data->taken = 0;
    if (zl_is(data->source, ZL_OBJECT)) break_first(cx, data->source.object);
    iterator_next(cx, self);
}

//@ function IntlIterator::valid(): ~bool
static bool iterator_valid(zl_context *cx, zl_object *self) {
    iterator_data *data = begin_iterator(cx, self);
    return data && data->current;
}

//@ function IntlIterator::current(): ~mixed
static zl_value iterator_current(zl_context *cx, zl_object *self) {
    iterator_data *data = begin_iterator(cx, self);
    return data && data->current ? zl_retain(zl_string_value(data->current)) : zl_null();
}

//@ function IntlIterator::key(): ~mixed
static zl_value iterator_key(zl_context *cx, zl_object *self) {
    iterator_data *data = begin_iterator(cx, self);
    return zl_int(data ? data->key : 0);
}

//@ function IntlPartsIterator::getBreakIterator(): ~IntlBreakIterator
static zl_object *parts_source(zl_context *cx, zl_object *self) {
    iterator_data *data = begin_iterator(cx, self);
    return data ? zl_object_retain(data->source.object) : NULL;
}

//@ function IntlPartsIterator::getRuleStatus(): ~int
static int64_t parts_status(zl_context *cx, zl_object *self) {
    iterator_data *data = begin_iterator(cx, self);
    return data ? rules_status(cx, data->source.object) : 0;
}
