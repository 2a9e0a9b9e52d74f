// Checking, detecting and converting encodings.
#include "ext/mbstring/mbstring.h"
#include "request/input.h"

// How unlike real text a string is when read in an encoding; SIZE_MAX rules the encoding out.
static size_t demerits_of(zl_context *cx, const zl_string *string, const zl_encoding *encoding, bool strict) {
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    bool reads_pairs = encoding->codec == &zl_codec_utf16 || encoding->codec == &zl_codec_ucs2;
    size_t demerits = 0;
    for (bool first = true;; first = false) {
        uint32_t character = zl_decode(&decoder);
        if (character == ZL_END_OF_TEXT) break;
        if (character == 0xFEFF && first) continue;
        if (character == ZL_BAD_CHARACTER && strict) return SIZE_MAX;
        // ASCII read two bytes at a time often gives ideographs.
        if (reads_pairs && character > 0x4000 && !(character & ~0x7F7FU)) demerits += 2;
        demerits += character == ZL_BAD_CHARACTER          ? 1000
                    : character > 0xFFFF                   ? 40
                    : character >= '!' && character <= '/' ? 6
                    : zl_is_common_character(character)    ? 1
                                                           : 30;
    }
    return !decoder.irregular ? demerits : strict ? SIZE_MAX : demerits + 500;
}

const zl_encoding *zl_detect_encoding(zl_context *cx, const zl_value *strings, size_t count,
                                      const zl_encoding_list *candidates, bool strict, bool ordered) {
    const zl_encoding *best = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < candidates->count; i++) {
        const zl_encoding *encoding = candidates->items[i];
        size_t total = encoding <= zl_8bit ? SIZE_MAX : 0;
        for (size_t j = 0; j < count && total < fewest; j++) {
            bool decides = candidates->count == 1;
            size_t demerits = !decides ? demerits_of(cx, strings[j].string, encoding, strict)
                              : !strict || zl_is_valid_in(cx, strings[j].string, encoding) ? 0
                                                                                           : SIZE_MAX;
            total = demerits == SIZE_MAX ? SIZE_MAX : total + demerits;
        }
        if (total == SIZE_MAX) continue;
        if (ordered) total = (size_t)((double)total * (1 + 0.3 * (double)i / (double)candidates->count));
        if (total >= fewest) continue;
        fewest = total;
        best = encoding;
    }
    return best;
}

static bool detects_strictly(zl_context *cx) {
    return zl_ini_bool(cx, ZL_INI(mbstring_strict_detection));
}

//@ function mb_detect_encoding(string $string, array|string|null $encodings = null, bool $strict = false):
//@     string|false
static zl_string *fn_mb_detect_encoding(zl_context *cx, zl_string *string, zl_value names, bool strict) {
    zl_encoding_list list;
    if (!zl_encoding_list_argument(cx, names, 2, &list)) return NULL;
    if (cx->frame->argument_count < 3) strict = detects_strictly(cx);
    bool ordered = !zl_is(names, ZL_ARRAY) || names.array != zl_mbstring(cx)->all_names;
    zl_value text = zl_string_value(string);
    const zl_encoding *encoding = zl_detect_encoding(cx, &text, 1, &list, strict, ordered);
    return encoding ? zl_string_from_c(cx, encoding->name) : NULL;
}

// Gives undefined, with a warning, for what cannot be converted.
static zl_value convert_value(zl_context *cx, zl_value value, const zl_encoding_list *from, const zl_encoding *to);

static zl_value convert_array(zl_context *cx, zl_array *array, const zl_encoding_list *from, const zl_encoding *to) {
    if (!zl_check_depth(cx)) return zl_undefined();
    if (!zl_array_enter(array)) {
        zl_warn(cx, "Cannot convert recursively referenced values");
        return zl_array_value(zl_empty_array());
    }
    zl_array *result = zl_array_new(cx, zl_array_retain(array)->count);
    ZL_ARRAY_EACH (array, position) {
        zl_value key = convert_value(cx, zl_array_key_at(array, position), from, to);
        zl_value value = zl_is_defined(key) ? convert_value(cx, zl_deref(array->values[position]), from, to) : key;
        zl_value index = zl_is(key, ZL_STRING) ? zl_key_of(key.string) : key;
        if (zl_is_defined(value) && !zl_array_find_key(result, index))
            zl_array_add_new(cx, result, index, zl_retain(value));
        zl_release(cx, key);
        zl_release(cx, value);
    }
    zl_array_leave(array);
    zl_array_release(cx, array);
    return zl_array_value(result);
}

static zl_value convert_value(zl_context *cx, zl_value value, const zl_encoding_list *from, const zl_encoding *to) {
    if (zl_kind_of(value) < ZL_STRING) return value;
    if (zl_is(value, ZL_ARRAY)) return convert_array(cx, value.array, from, to);
    if (!zl_is(value, ZL_STRING)) {
        zl_warn(cx, "Object is not supported");
        return zl_undefined();
    }
    const zl_encoding *encoding = from->items[0];
    if (from->count > 1) encoding = zl_detect_encoding(cx, &value, 1, from, detects_strictly(cx), true);
    if (encoding) return zl_string_value(zl_convert_encoding(cx, value.string, encoding, to));
    zl_warn(cx, "Unable to detect character encoding");
    return zl_undefined();
}

//@ function mb_convert_encoding(array|string $string, string $to_encoding, array|string|null $from_encoding = null):
//@     array|string|false
static zl_value fn_mb_convert_encoding(zl_context *cx, zl_value value, zl_string *to_name, zl_value from_names) {
    const zl_encoding *to = zl_encoding_argument(cx, to_name, 2);
    zl_encoding_list from;
    from.count = 1;
    if (zl_is(from_names, ZL_NULL)) from.items[0] = zl_mbstring_internal(cx);
    if (!to || (!zl_is(from_names, ZL_NULL) && !zl_encoding_list_argument(cx, from_names, 3, &from)))
        return zl_undefined();
    zl_value result = convert_value(cx, value, &from, to);
    return zl_is_defined(result) ? result : zl_bool(false);
}

// Visits the strings inside a variable: gathers them if there is a list, else converts them in place.
typedef struct variable_walk {
    zl_array *gathered;
    const zl_encoding *from;
    const zl_encoding *to;
} variable_walk;

// These run no PHP code, and give false at a cycle.
static bool walk_slot(zl_context *cx, const variable_walk *walk, zl_value *slot);

static bool holds_no_text(zl_value value) {
    return zl_kind_of(value) < ZL_STRING;
}

static bool walk_elements(zl_context *cx, const variable_walk *walk, zl_array *array) {
    if (!zl_array_enter(array)) return false;
    bool finished = true;
    for (uint32_t i = 0; finished && i < array->used; i++)
        finished = holds_no_text(array->values[i]) || walk_slot(cx, walk, &array->values[i]);
    zl_array_leave(array);
    return finished;
}

static bool walk_object(zl_context *cx, const variable_walk *walk, zl_object *object) {
    if (object->class->flags & ZL_CLASS_ENUM) return true;
    if (object->visiting & ZL_VISIT_OTHER) return false;
    object->visiting |= ZL_VISIT_OTHER;
    bool finished = true;
    for (uint32_t i = 0; finished && i < object->class->slot_count; i++)
        finished = walk_slot(cx, walk, &object->slots[i]);
    if (finished && object->dynamic) finished = walk_elements(cx, walk, zl_object_dynamic(cx, object));
    object->visiting &= ~ZL_VISIT_OTHER;
    return finished;
}

static bool walk_slot(zl_context *cx, const variable_walk *walk, zl_value *slot) {
    zl_value *plain = zl_deref_slot(slot);
    if (!zl_check_depth(cx)) return false;
    if (zl_is(*plain, ZL_OBJECT)) return walk_object(cx, walk, plain->object);
    if (zl_is(*plain, ZL_ARRAY))
        return walk_elements(cx, walk, walk->gathered ? plain->array : zl_array_separate(cx, plain));
    if (!zl_is(*plain, ZL_STRING)) return true;
    if (walk->gathered) {
        zl_array_push(cx, walk->gathered, zl_retain(*plain));
        return true;
    }
    // An element that is a reference is parted from it, so that no string is converted twice.
    bool is_typed = plain != slot && slot->reference->sources;
    zl_string *converted = zl_convert_encoding(cx, plain->string, walk->from, walk->to);
    zl_replace(cx, is_typed ? plain : slot, zl_string_value(converted));
    return true;
}

static bool walk_variables(zl_context *cx, const variable_walk *walk, const zl_value *references, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (walk_slot(cx, walk, &references[i].reference->value)) continue;
        if (!cx->exception) zl_warn(cx, "Cannot handle recursive references");
        return false;
    }
    return true;
}

//@ function mb_convert_variables(string $to_encoding, array|string $from_encoding, mixed &$var, mixed &...$vars):
//@     string|false
static zl_string *fn_mb_convert_variables(zl_context *cx, zl_string *to_name, zl_value from_names, zl_reference *first,
                                          zl_arguments rest) {
    const zl_encoding *to = zl_encoding_argument(cx, to_name, 1);
    zl_encoding_list list;
    if (!to || !zl_encoding_list_argument(cx, from_names, 2, &list)) return NULL;
    zl_array *strings = zl_array_new(cx, 8);
    bool walked = walk_variables(cx, &(variable_walk){strings}, rest.values - 1, rest.count + 1);
    const zl_encoding *from = list.items[0];
    if (list.count > 1)
        from = zl_detect_encoding(cx, strings->values, strings->count, &list, detects_strictly(cx), true);
    zl_array_release(cx, strings);
    if (walked && !from) zl_warn(cx, "Unable to detect encoding");
    if (!walked || !from || !walk_variables(cx, &(variable_walk){NULL, from, to}, rest.values - 1, rest.count + 1))
        return NULL;
    return zl_string_from_c(cx, from->name);
}

zl_array *zl_translate_input(zl_context *cx, zl_array *input, size_t source) {
    if (!input || !input->count || !zl_ini_bool(cx, ZL_INI(mbstring_encoding_translation))) return input;
    zl_encoding_list list;
    zl_mbstring_input(cx, &list);
    zl_value variables = zl_array_value(input);
    if (list.count > 1) {
        zl_array *strings = zl_array_new(cx, 8);
        walk_slot(cx, &(variable_walk){strings}, &variables);
        list.items[0] = zl_detect_encoding(cx, strings->values, strings->count, &list, detects_strictly(cx), true);
        list.count = list.items[0] != NULL;
        zl_array_release(cx, strings);
        if (!list.count) zl_warn(cx, "Unable to detect encoding");
    }
    zl_mbstring_state *state = zl_mbstring(cx);
    state->detected_input = state->input_of[source] = list.count ? list.items[0]->name : "pass";
    zl_value converted = list.count ? convert_value(cx, variables, &list, zl_mbstring_internal(cx)) : zl_undefined();
    if (zl_is_defined(converted)) zl_replace(cx, &variables, converted);
    return variables.array;
}

static bool is_valid_value(zl_context *cx, zl_value value, const zl_encoding *encoding) {
    if (zl_is(value, ZL_STRING)) return zl_is_valid_in(cx, value.string, encoding);
    if (!zl_is(value, ZL_ARRAY)) return zl_kind_of(value) < ZL_STRING;
    if (!zl_check_depth(cx)) return false;
    if (!zl_array_enter(value.array)) {
        zl_warn(cx, "Cannot not check circular references");
        return false;
    }
    bool valid = true;
    zl_retain(value);
    ZL_ARRAY_EACH (value.array, position) {
        valid = valid && is_valid_value(cx, zl_array_key_at(value.array, position), encoding) &&
                is_valid_value(cx, zl_deref(value.array->values[position]), encoding);
    }
    zl_array_leave(value.array);
    zl_release(cx, value);
    return valid;
}

//@ function mb_check_encoding(array|string|null $value = null, ?string $encoding = null): bool
static bool fn_mb_check_encoding(zl_context *cx, zl_value value, zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 2);
    if (!encoding || !zl_is(value, ZL_NULL)) return encoding && is_valid_value(cx, value, encoding);
    zl_complain(cx, ZL_E_DEPRECATED, "Calling mb_check_encoding() without argument is deprecated");
    return zl_mbstring(cx)->errors == 0;
}

//@ function mb_scrub(string $string, ?string $encoding = null): string
static zl_string *fn_mb_scrub(zl_context *cx, zl_string *string, zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 2);
    return encoding ? zl_convert_encoding(cx, string, encoding, encoding) : NULL;
}

static const zl_encoding *stateless_argument(zl_context *cx, zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 2);
    if (!encoding || !(encoding->codec->finish || zl_encoding_is_transfer(encoding))) return encoding;
    zl_throw(cx, ZL_VALUE_ERROR, "%s() does not support the \"%s\" encoding", cx->frame->function->name->bytes,
             encoding->name);
    return NULL;
}

//@ function mb_ord(string $string, ?string $encoding = null): int|false
static zl_value fn_mb_ord(zl_context *cx, zl_string *string, zl_string *name) {
    const zl_encoding *encoding = zl_require_not_empty(cx, string, 1) ? stateless_argument(cx, name) : NULL;
    if (!encoding) return zl_undefined();
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    uint32_t character = zl_decode(&decoder);
    return character >= ZL_END_OF_TEXT ? zl_bool(false) : zl_int(character);
}

//@ function mb_chr(int $codepoint, ?string $encoding = null): string|false
static zl_string *fn_mb_chr(zl_context *cx, int64_t character, zl_string *name) {
    const zl_encoding *encoding = stateless_argument(cx, name);
    if (!encoding || (uint64_t)character > ZL_LAST_CHARACTER) return NULL;
    if (encoding == zl_utf8 && zl_is_surrogate((uint32_t)character)) return NULL;
    char bytes[ZL_LONGEST_CHARACTER],
        *end = encoding->codec->write(&(zl_encoder){cx, encoding}, bytes, (uint32_t)character);
    return end ? zl_text_value(cx, bytes, (size_t)(end - bytes)).string : NULL;
}

typedef struct entity_range {
    uint32_t first;
    uint32_t last;
    uint32_t offset;
    uint32_t mask;
} entity_range;

// NULL on an exception.
static entity_range *read_map(zl_context *cx, const zl_array *map) {
    if (map->count % 4) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must have a multiple of 4 elements");
        return NULL;
    }
    uint32_t *numbers = zl_alloc_array(cx, map->count + 1, sizeof *numbers), *next = numbers;
    ZL_ARRAY_EACH (map, position) {
        zl_value value = zl_deref(map->values[position]);
        bool trailing = false;
        if (zl_is(value, ZL_STRING)) value = zl_parse_number(value.string->bytes, value.string->length, &trailing);
        if (trailing && zl_is_defined(value)) zl_raise(cx, ZL_E_WARNING, "A non-numeric value encountered");
        if (!zl_is_defined(value) || zl_kind_of(value) > ZL_FLOAT) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must only be composed of values of type int");
            zl_free(cx, numbers);
            return NULL;
        }
        *next++ = (uint32_t)(zl_is(value, ZL_FLOAT) ? zl_float_to_int_implicit(cx, value.real) : zl_to_int(cx, value));
    }
    return (entity_range *)numbers;
}

// The first range that holds the number, less the range's offset if `shifted`; or NULL.
static const entity_range *range_of(const entity_range *ranges, size_t count, uint32_t number, bool shifted) {
    for (const entity_range *range = ranges; range < ranges + count; range++) {
        uint32_t character = shifted ? number - range->offset : number;
        if (character >= range->first && character <= range->last) return range;
    }
    return NULL;
}

static bool covers_ascii(const entity_range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].first < 0x80) return true;
    }
    return false;
}

ZL_INLINE void write_entity(zl_encoder *encoder, uint32_t number, uint32_t base) {
    char text[16], *at = text + sizeof text;
    *--at = '\0';
    *--at = ';';
    do {
        *--at = "0123456789ABCDEF"[number % base];
    } while (number /= base);
    if (base == 16) *--at = 'x';
    *--at = '#';
    *--at = '&';
    zl_encode_text(encoder, at);
}

//@ function mb_encode_numericentity(string $string, array $map, ?string $encoding = null, bool $hex = false): string
static zl_string *fn_mb_encode_numericentity(zl_context *cx, zl_string *string, zl_array *map, zl_string *name,
                                             bool hex) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 3);
    entity_range *ranges = encoding ? read_map(cx, map) : NULL;
    if (!ranges) return NULL;
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    zl_encoder encoder = zl_encoder_for(cx, encoding);
    bool keeps_ascii = !covers_ascii(ranges, map->count / 4);
    ZL_EACH_CHARACTER (&decoder, character) {
        const entity_range *range = range_of(ranges, map->count / 4, character, false);
        if (range) {
            uint32_t number = (character + range->offset) & range->mask;
            hex ? write_entity(&encoder, number, 16) : write_entity(&encoder, number, 10);
        } else {
            zl_encode(&encoder, character);
        }
        if (keeps_ascii && decoder.ascii) decoder.at = zl_encode_run(&encoder, decoder.at, decoder.end, "\x80\x80\x80");
    }
    zl_free(cx, ranges);
    return zl_encoder_finish(&encoder);
}

// Reads on from an ampersand; the semicolon is optional.
static bool read_entity(zl_decoder *decoder, uint32_t *number) {
    if (zl_decode(decoder) != '#') return false;
    zl_decoder ahead = *decoder;
    unsigned base = zl_decode(&ahead) == 'x' ? 16 : 10;
    if (base == 10) ahead = *decoder;
    uint64_t sum = 0;
    size_t digits = 0;
    for (uint32_t next; *decoder = ahead, (next = zl_decode(&ahead)) < 0x80; digits++) {
        if (next == ';') *decoder = ahead;
        if (zl_digit_value((char)next) >= base) break;
        sum = sum * base + zl_digit_value((char)next);
    }
    *number = (uint32_t)sum;
    return digits > 0 && digits <= (base == 16 ? 8 : 10) && sum <= UINT32_MAX;
}

//@ function mb_decode_numericentity(string $string, array $map, ?string $encoding = null): string
static zl_string *fn_mb_decode_numericentity(zl_context *cx, zl_string *string, zl_array *map, zl_string *name) {
    const zl_encoding *encoding = zl_encoding_argument(cx, name, 3);
    entity_range *ranges = encoding ? read_map(cx, map) : NULL;
    if (!ranges) return NULL;
    zl_decoder decoder = zl_decoder_of(cx, encoding, string);
    zl_encoder encoder = zl_encoder_for(cx, encoding);
    ZL_EACH_CHARACTER (&decoder, character) {
        if (character == '&') {
            zl_decoder ahead = decoder;
            uint32_t number;
            const entity_range *range =
                read_entity(&ahead, &number) ? range_of(ranges, map->count / 4, number, true) : NULL;
            if (range) decoder = ahead;
            if (range) character = number - range->offset;
        }
        zl_encode(&encoder, character);
        if (decoder.ascii) decoder.at = zl_encode_run(&encoder, decoder.at, decoder.end, "&&&");
    }
    zl_free(cx, ranges);
    return zl_encoder_finish(&encoder);
}
