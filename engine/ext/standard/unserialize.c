// unserialize().
// No pointer into a container is kept for back references, so PHP code that runs on the way can harm nothing. The text
// is searched first for the numbers that "R:" names, and those values are made references as they are read.
#include "base/number.h"
#include "ext/standard/records.h"
#include "ext/standard/serialize.h"
#include "value/lifetime.h"
#include "vm/builtin.h"

#include <math.h>

//@ ini unserialize_max_depth = "4096" all

typedef struct read_options {
    zl_array *allowed_classes; // By lower-case name; NULL allows all.
    int64_t depth_limit;       // 0 is none.
    int64_t depth;
} read_options;

struct zl_unserializer {
    uint32_t users;
    int64_t count;         // Of values so far, which back references go by.
    zl_array *targets;     // The numbers after "R:", each with its reference once that is read.
    zl_array *objects;     // By number.
    zl_array *wakeups;     // In pairs: an object, then the data for __unserialize() or null for __wakeup().
    zl_array *class_lists; // Owns each `allowed_classes`: in fibers, calls that share this need not end in order.
    read_options options;
    zl_record_cache *records;
    const zl_class *last_class;
    const zl_function *last_wakeup;
};

typedef struct reader {
    zl_unserializer *shared;
    const char *at; // Moves only past what has been read; on an error, to where PHP reports it.
    const char *end;
} reader;

// Past the end of the text, NUL.
ZL_INLINE char byte_at(const reader *in, const char *at) {
    return at < in->end ? *at : '\0';
}

// Reads digits into `*number`, which stops growing at UINT64_MAX; gives NULL if there are none.
ZL_INLINE const char *read_digits(const reader *in, const char *at, uint64_t *number) {
    if (!zl_is_digit(byte_at(in, at))) return NULL;
    uint64_t sum = 0;
    for (; zl_is_digit(byte_at(in, at)); at++)
        sum = sum < UINT64_MAX / 10 ? sum * 10 + (uint64_t)(*at - '0') : UINT64_MAX;
    *number = sum;
    return at;
}

// Reads such as `s:12:"`, in which `after` is what follows the digits; gives its end, or NULL.
ZL_INLINE const char *read_header(const reader *in, const char *after, uint64_t *number) {
    if (byte_at(in, in->at + 1) != ':') return NULL;
    const char *at = read_digits(in, in->at + 2, number);
    if (!at || byte_at(in, at) != after[0] || (after[1] && byte_at(in, at + 1) != after[1])) return NULL;
    return at + strlen(after);
}

zl_unserializer *zl_unserializer_open(zl_context *cx, const char *bytes, size_t length) {
    zl_open_codecs *open = ZL_STATE(cx, zl_open_codecs);
    zl_unserializer *shared = open->private_calls ? NULL : open->unserializer;
    if (!shared) {
        shared = zl_alloc_zeroed(cx, sizeof *shared);
        shared->options.depth_limit = zl_ini_int(cx, ZL_INI(unserialize_max_depth));
        shared->records = ZL_STATE(cx, zl_record_cache);
    }
    if (!open->private_calls) open->unserializer = shared;
    shared->users++;
    for (reader in = {shared, bytes, bytes + length}; (in.at = zl_find(in.at, in.end, "R:", 2)); in.at++) {
        uint64_t number;
        if (!read_header(&in, ";", &number) || number > (uint64_t)shared->count + length) continue;
        if (!shared->targets) shared->targets = zl_array_new_map(cx, 8);
        zl_array_slot(cx, shared->targets, zl_int((int64_t)number));
    }
    return shared;
}

static const zl_function *wakeup_of(const zl_class *class) {
    return zl_table_find(&class->methods, ZL_STR("__wakeup"));
}

// An object that could not be woken is not destructed either.
static void wake(zl_context *cx, zl_object *object, zl_value data) {
    if (!cx->exception) {
        bool has_data = zl_is(data, ZL_ARRAY);
        const zl_function *method = has_data ? object->class->magic[ZL_MAGIC_UNSERIALIZE] : wakeup_of(object->class);
        zl_release(cx, zl_call_privately(cx, object, method, has_data, &data));
    }
    if (cx->exception) object->flags |= ZL_OBJECT_DESTRUCTED;
}

void zl_unserializer_close(zl_context *cx, zl_unserializer *shared) {
    if (--shared->users) return;
    zl_open_codecs *open = ZL_STATE(cx, zl_open_codecs);
    if (open->unserializer == shared) open->unserializer = NULL;
    zl_array_release(cx, shared->targets);
    for (uint32_t i = 0; shared->wakeups && i < shared->wakeups->count; i += 2)
        wake(cx, shared->wakeups->values[i].object, shared->wakeups->values[i + 1]);
    zl_array_release(cx, shared->wakeups);
    zl_array_release(cx, shared->objects);
    zl_array_release(cx, shared->class_lists);
    zl_free(cx, shared);
}

// The functions that give a value give undefined on an error.
static zl_value read_value(zl_context *cx, reader *in);

static zl_value fail_at(reader *in, const char *at) {
    in->at = at;
    return zl_undefined();
}

static zl_value read_int(zl_context *cx, reader *in) {
    char sign = byte_at(in, in->at + 2);
    uint64_t magnitude;
    const char *at = read_digits(in, in->at + 2 + (sign == '-' || sign == '+'), &magnitude);
    if (!at || in->at[1] != ':' || byte_at(in, at) != ';') return zl_undefined();
    in->at = at + 1;
    if (magnitude <= (uint64_t)INT64_MAX + (sign == '-'))
        return zl_int((int64_t)(sign == '-' ? -magnitude : magnitude));
    zl_warn(cx, "Numerical result out of range");
    return zl_int(sign == '-' ? INT64_MIN : INT64_MAX);
}

ZL_INLINE bool skip(reader *in, const char *text) {
    if ((size_t)(in->end - in->at) < strlen(text) || memcmp(in->at, text, strlen(text)) != 0) return false;
    in->at += strlen(text);
    return true;
}

static zl_value read_float(reader *in) {
    if (skip(in, "d:NAN;")) return zl_float(NAN);
    if (skip(in, "d:INF;")) return zl_float(INFINITY);
    if (skip(in, "d:-INF;")) return zl_float(-INFINITY);
    if (byte_at(in, in->at + 1) != ':') return zl_undefined();
    double number;
    size_t length = zl_parse_float(in->at + 2, (size_t)(in->end - in->at - 2), &number);
    if (length == 0 || byte_at(in, in->at + 2 + length) != ';') return zl_undefined();
    in->at += length + 3;
    return zl_float(number);
}

// The end of a quoted text must be followed by `last`.
ZL_INLINE bool check_closing(reader *in, const char *at, char last) {
    if (ZL_LIKELY(in->end - at >= 2 && at[0] == '"' && at[1] == last)) return true;
    in->at = at + (byte_at(in, at) == '"');
    return false;
}

// The start of the quoted text of an "s:", "O:", "C:" or "E:", or NULL. Does not move past it.
ZL_INLINE const char *read_quoted(reader *in, uint64_t *length, bool may_be_empty, char last) {
    const char *text = read_header(in, ":\"", length);
    if (!text) return NULL;
    if (*length <= (size_t)(in->end - text) && (*length || may_be_empty)) {
        return check_closing(in, text + *length, last) ? text : NULL;
    }
    in->at += 2;
    return NULL;
}

ZL_INLINE zl_value read_string(zl_context *cx, reader *in, bool is_key) {
    uint64_t length;
    const char *text = read_quoted(in, &length, true, ';');
    if (!text) return zl_undefined();
    in->at = text + length + 2;
    return is_key ? zl_record_key(cx, in->shared->records, text, length) : zl_text_value(cx, text, length);
}

static ZL_COLD zl_value read_escaped_string(zl_context *cx, reader *in) {
    uint64_t length;
    const char *at = read_header(in, ":\"", &length);
    if (!at) return zl_undefined();
    if (length > (size_t)(in->end - at)) return fail_at(in, in->at + 2);
    zl_string *string = zl_string_blank(cx, length);
    size_t done = 0;
    for (int byte; done < length && at < in->end; at += *at == '\\' ? 3 : 1) {
        if ((byte = *at == '\\' ? zl_hex_pair(at + 1, in->end) : (unsigned char)*at) < 0) break;
        string->bytes[done++] = (char)byte;
    }
    if (done < length || !check_closing(in, at, ';')) {
        zl_string_release(cx, string);
        return zl_undefined();
    }
    in->at = at + 2;
    zl_complain(cx, ZL_E_DEPRECATED, "Unserializing the 'S' format is deprecated");
    return zl_string_value(string);
}

static ZL_NOINLINE zl_value read_scalar(zl_context *cx, reader *in) {
    switch (byte_at(in, in->at)) {
    case 'N': return skip(in, "N;") ? zl_null() : zl_undefined();
    case 'b': return skip(in, "b:0;") ? zl_bool(false) : skip(in, "b:1;") ? zl_bool(true) : zl_undefined();
    case 'd': return read_float(in);
    case 'S': return read_escaped_string(cx, in);
    case '}': zl_warn(cx, "Unexpected end of serialized data"); return zl_undefined();
    default: return zl_undefined();
    }
}

ZL_INLINE zl_value read_key(zl_context *cx, reader *in) {
    char tag = byte_at(in, in->at);
    if (tag == 's') return read_string(cx, in, true);
    if (tag == 'i') return read_int(cx, in);
    uint64_t ignored;
    const char *past = tag == 'a'             ? read_header(in, ":{", &ignored)
                       : zl_upper(tag) == 'R' ? read_header(in, ";", &ignored)
                                              : NULL;
    if (past) return fail_at(in, past);
    zl_value key = read_scalar(cx, in);
    return zl_is(key, ZL_STRING) ? key : zl_undefined();
}

// False on an error, with nothing to release.
ZL_INLINE bool read_field(zl_context *cx, reader *in, zl_record_field *field) {
    field->key = read_key(cx, in);
    if (!zl_is_defined(field->key)) return false;
    field->value = read_value(cx, in);
    if (!zl_is_defined(field->value)) zl_release(cx, field->key);
    return zl_is_defined(field->value);
}

static bool enter(zl_context *cx, reader *in) {
    read_options *options = &in->shared->options;
    if (options->depth_limit > 0 && options->depth >= options->depth_limit) {
        zl_warn(cx,
                "Maximum depth of %" PRId64 " exceeded. The depth limit can be changed using the max_depth "
                "unserialize() option or the unserialize_max_depth ini setting",
                options->depth_limit);
        return false;
    }
    if (!zl_check_depth(cx)) return false;
    options->depth++;
    return true;
}

static bool leave(reader *in, bool complete) {
    in->shared->options.depth--;
    return complete && skip(in, "}");
}

// Fields are gathered in batches, so that a false count takes no memory and a small record shares its keys.
static zl_array *read_elements(zl_context *cx, reader *in, uint64_t count) {
    if (!enter(cx, in)) return NULL;
    zl_record_field fields[ZL_RECORD_SIZE_LIMIT];
    zl_array *array = NULL;
    size_t gathered = 0;
    for (zl_record_field *field = fields; count > 0 && read_field(cx, in, field); count--) {
        zl_value index = zl_is(field->key, ZL_STRING) ? zl_key_of(field->key.string) : field->key;
        if (zl_is(index, ZL_INT)) zl_replace(cx, &field->key, index);
        if (array) {
            zl_array_set_key(cx, array, field->key, field->value);
            zl_release(cx, field->key);
        } else if (++gathered < ZL_RECORD_SIZE_LIMIT) {
            field++;
        } else {
            array = zl_record_build(cx, in->shared->records, fields, gathered);
        }
    }
    if (!array) array = zl_record_build(cx, in->shared->records, fields, gathered);
    if (leave(in, count == 0)) return array;
    zl_array_release(cx, array);
    return NULL;
}

static zl_value read_array(zl_context *cx, reader *in) {
    uint64_t count;
    const char *at = read_header(in, ":{", &count);
    if (!at) return zl_undefined();
    in->at = at;
    if (count == 0) return skip(in, "}") ? zl_array_value(zl_empty_array()) : zl_undefined();
    zl_array *array = count <= (size_t)(in->end - at) ? read_elements(cx, in, count) : NULL;
    return array ? zl_array_value(array) : zl_undefined();
}

// The property that a stored name means, even if its visibility has changed since. NULL for a dynamic one.
static const zl_property *find_property(zl_context *cx, const zl_class *class, zl_string *key, uint32_t *next) {
    for (uint32_t tried = 0; tried < class->layout_count; tried++) {
        if (*next >= class->layout_count) *next = 0;
        const zl_property *property = class->layout[(*next)++];
        if (zl_string_equals(property->mangled_name, key)) return property;
    }
    const char *owner, *bytes;
    size_t length;
    if (!zl_unmangle(key, &owner, &bytes, &length)) return NULL;
    if (owner && strcmp(owner, "*") != 0 && !zl_string_is_folded(class->name, owner)) return NULL;
    zl_string *name = zl_string_new(cx, bytes, length);
    const zl_property *property = zl_table_find(&class->properties, name);
    zl_string_release(cx, name);
    return property && !(property->flags & ZL_STATIC) ? property : NULL;
}

static void throw_type_error(zl_context *cx, const zl_property *property, zl_value value, const zl_property *holder) {
    zl_string *type = zl_type_to_string(cx, &property->type, NULL);
    if (holder) {
        zl_string *held_type = zl_type_to_string(cx, &holder->type, NULL);
        zl_throw(cx, ZL_TYPE_ERROR,
                 "Reference with value of type %s held by property %s::$%s of type %s is not compatible with property "
                 "%s::$%s of type %s",
                 zl_value_name(value), holder->owner->name->bytes, holder->name->bytes, held_type->bytes,
                 property->owner->name->bytes, property->name->bytes, type->bytes);
        zl_string_release(cx, held_type);
    } else {
        zl_throw(cx, ZL_TYPE_ERROR, "Cannot assign %s to property %s::$%s of type %s", zl_value_name(value),
                 property->owner->name->bytes, property->name->bytes, type->bytes);
    }
    zl_string_release(cx, type);
}

static bool fit_type(zl_context *cx, const zl_property *property, zl_value *value) {
    zl_value *plain = zl_deref_slot(value), fitted = *plain;
    if (zl_accepts(property->accepts, fitted)) return true;
    if (!zl_type_coerce(cx, &property->type, &fitted, property->owner, true)) {
        if (!cx->exception) throw_type_error(cx, property, *plain, NULL);
        return false;
    }
    if (fitted.tag == plain->tag) return true;
    // An int became a float, which another property that holds the reference may refuse.
    const zl_type_sources *holders = plain != value ? value->reference->sources : NULL;
    if (holders && holders->count) throw_type_error(cx, property, *plain, holders->items[0]);
    if (!cx->exception) *plain = fitted;
    return !cx->exception;
}

static bool read_declared_property(zl_context *cx, reader *in, zl_object *object, const zl_property *property) {
    if (property->slot == ZL_NO_SLOT) {
        zl_warn(cx, "Cannot unserialize value for virtual property %s::$%s", object->class->name->bytes,
                property->name->bytes);
        return false;
    }
    zl_value value = read_value(cx, in), *slot = &object->slots[property->slot];
    if (!zl_is_defined(value) || !fit_type(cx, property, &value)) {
        zl_release(cx, value);
        return false;
    }
    if (zl_is(*slot, ZL_REFERENCE)) zl_reference_unbind_type(cx, slot->reference, property);
    if (zl_is(value, ZL_REFERENCE)) zl_reference_bind_type(cx, value.reference, property);
    zl_replace(cx, slot, value);
    return true;
}

static bool read_dynamic_property(zl_context *cx, reader *in, zl_object *object, zl_string *key) {
    const zl_class *class = object->class;
    const char *owner, *name = key->bytes;
    size_t length;
    if (!zl_unmangle(key, &owner, &name, &length) && class->properties.count) {
        zl_raise(cx, ZL_E_NOTICE,
                 key->length < 3 || !key->bytes[1] ? "Illegal member variable name" : "Corrupt member variable name");
        return false;
    }
    if (class->flags & ZL_CLASS_FORBIDS_DYNAMIC) {
        zl_throw(cx, ZL_ERROR, "Cannot create dynamic property %s::$%s", class->name->bytes, name);
    } else if (!(class->flags & ZL_CLASS_ALLOWS_DYNAMIC) && !(object->dynamic && zl_array_find(object->dynamic, key))) {
        zl_raise(cx, ZL_E_DEPRECATED, "Creation of dynamic property %s::$%s is deprecated", class->name->bytes, name);
    }
    zl_value value = cx->exception ? zl_undefined() : read_value(cx, in);
    if (zl_is_defined(value)) zl_array_set(cx, zl_object_dynamic(cx, object), key, value);
    return zl_is_defined(value);
}

static bool read_properties(zl_context *cx, reader *in, zl_object *object, uint64_t count) {
    if (!enter(cx, in)) return false;
    bool good = true;
    for (uint32_t next = 0; good && count > 0; count--) {
        zl_value key = read_key(cx, in);
        if (!(good = zl_is_defined(key))) break;
        zl_string *name = zl_is(key, ZL_INT) ? zl_string_from_int(cx, key.integer) : key.string;
        const zl_property *property = find_property(cx, object->class, name, &next);
        good =
            property ? read_declared_property(cx, in, object, property) : read_dynamic_property(cx, in, object, name);
        zl_string_release(cx, name);
    }
    return leave(in, good);
}

static bool is_class_name(const zl_string *name) {
    for (size_t i = 0; i < name->length; i++) {
        char byte = name->bytes[i];
        if (zl_digit_value(byte) == 36 && byte != '_' && byte != '\\' && !(byte & 0x80)) return false;
    }
    return true;
}

static const zl_class *load_through_callback(zl_context *cx, zl_string *name) {
    zl_string *function = zl_ini_string(cx, ZL_INI(unserialize_callback_func)), *error = NULL;
    if (!function || function->length == 0) return NULL;
    zl_value callback = zl_retain(zl_string_value(function)), argument = zl_string_value(name);
    zl_callable callable;
    if (zl_resolve_callable(cx, callback, &callable, &error)) {
        zl_release(cx, zl_call(cx, &callable, 1, &argument));
        zl_callable_finish(cx, &callable);
    } else if (!cx->exception) {
        zl_throw(cx, ZL_ERROR, "Invalid callback %s, %s", function->bytes, error->bytes);
    }
    const zl_class *class = cx->exception ? NULL : zl_load_class(cx, name);
    if (!class && !cx->exception)
        zl_warn(cx, "Function %s() hasn't defined the class it was called for", function->bytes);
    zl_string_release(cx, error);
    zl_release(cx, callback);
    return class;
}

// NULL if it is unknown or not allowed.
static const zl_class *find_class(zl_context *cx, const zl_unserializer *shared, zl_string *name) {
    if (shared->options.allowed_classes) {
        zl_string *lower = zl_string_lower(cx, name);
        bool allowed = zl_array_find(shared->options.allowed_classes, lower);
        zl_string_release(cx, lower);
        if (!allowed) return NULL;
    }
    ZL_STATE(cx, zl_open_codecs)->private_calls++;
    const zl_class *class = zl_load_class(cx, name);
    if (!class && !cx->exception) class = load_through_callback(cx, name);
    ZL_STATE(cx, zl_open_codecs)->private_calls--;
    return class;
}

// Takes `value` over, and gives it back as a reference if "R:" names it.
ZL_INLINE zl_value number_value(zl_context *cx, zl_unserializer *shared, zl_value value) {
    int64_t number = ++shared->count;
    if (zl_is(value, ZL_OBJECT)) {
        if (!shared->objects) shared->objects = zl_array_new_map(cx, 8);
        zl_array_add_new(cx, shared->objects, zl_int(number), zl_retain(value));
    }
    zl_value *target = ZL_UNLIKELY(shared->targets) ? zl_array_find_int(shared->targets, number) : NULL;
    if (!target || !zl_is_defined(value)) return value;
    *target = zl_reference_value(zl_reference_new(cx, value));
    return zl_retain(*target);
}

// Reads the `":12:{` that follows a class's name.
static bool read_size(reader *in, int64_t *size) {
    in->at += 2;
    char sign = byte_at(in, in->at);
    in->at += sign == '-' || sign == '+';
    uint64_t magnitude = 0;
    const char *at = read_digits(in, in->at, &magnitude);
    if (at) in->at = at;
    *size = (int64_t)zl_min_size(magnitude, INT64_MAX) * (sign == '-' ? -1 : 1);
    return byte_at(in, in->at) == ':';
}

// GMP's form before PHP 8.1: the number in decimal, then the properties.
static void read_old_number(zl_context *cx, reader *in, zl_object *object, int64_t length) {
    reader part = {in->shared, in->at, in->at + length};
    zl_value digits = read_value(cx, &part);
    bool has_number = zl_is(digits, ZL_STRING);
    zl_value properties = has_number ? read_value(cx, &part) : zl_undefined();
    if (zl_is(properties, ZL_ARRAY)) {
        ZL_ARRAY_EACH (properties.array, position) {
            zl_string *name = zl_to_string(cx, zl_array_key_at(properties.array, position));
            zl_array_set(cx, zl_object_dynamic(cx, object), name,
                         zl_retain(zl_deref(properties.array->values[position])));
            zl_string_release(cx, name);
        }
        zl_release(cx, zl_call_method_named(cx, object, ZL_STR("__construct"), 2, (zl_value[]){digits, zl_int(10)}));
    } else if (!cx->exception) {
        zl_throw(cx, ZL_EXCEPTION, "Could not unserialize %s", has_number ? "properties" : "number");
    }
    zl_release(cx, digits);
    zl_release(cx, properties);
}

static bool read_custom_data(zl_context *cx, reader *in, zl_object *object, int64_t length) {
    if (object->class->interface_count && zl_class_is(object->class, ZL_CLASS(cx, Serializable))) {
        zl_value data = zl_text_value(cx, in->at, (size_t)length);
        zl_release(cx, zl_call_method_named(cx, object, ZL_STR("unserialize"), 1, &data));
        zl_release(cx, data);
    } else if (zl_string_is(object->class->name, "GMP")) {
        read_old_number(cx, in, object, length);
    } else {
        zl_raise(cx, ZL_E_WARNING, "Class %s has no unserializer", object->class->name->bytes);
    }
    if (!cx->exception) in->at += length + 1;
    return !cx->exception;
}

static bool check_custom_size(zl_context *cx, reader *in, int64_t length) {
    if (length < 0 || length >= in->end - in->at) {
        zl_raise(cx, ZL_E_WARNING, "Insufficient data for unserializing - %" PRId64 " required, %td present", length,
                 in->end - in->at);
        return false;
    }
    if (in->at[length] == '}') return true;
    in->at += length;
    return false;
}

static bool read_members(zl_context *cx, reader *in, zl_object *object, uint64_t count, const zl_function *wakeup) {
    zl_value data = zl_null();
    bool good;
    if (object->class->magic[ZL_MAGIC_UNSERIALIZE]) {
        zl_array *elements = read_elements(cx, in, count);
        if ((good = elements)) data = zl_array_value(elements);
    } else {
        good = read_properties(cx, in, object, count);
        if (!wakeup) return good;
    }
    if (!good) {
        object->flags |= ZL_OBJECT_DESTRUCTED;
        return false;
    }
    if (!in->shared->wakeups) in->shared->wakeups = zl_array_new(cx, 8);
    zl_array_push(cx, in->shared->wakeups, zl_retain(zl_object_value(object)));
    zl_array_push(cx, in->shared->wakeups, data);
    return true;
}

// Reads up to the opening brace, and checks that the class takes this form.
static bool begin_object(zl_context *cx, reader *in, const zl_class *class, bool custom, int64_t *size) {
    if (class->flags & ZL_CLASS_NOT_SERIALIZABLE && !(class->flags & ZL_CLASS_ENUM)) {
        zl_throw(cx, ZL_EXCEPTION, "Unserialization of '%s' is not allowed", class->name->bytes);
        return false;
    }
    if (!custom && in->end - in->at <= 2) {
        zl_raise(cx, ZL_E_WARNING, "Bad unserialize data");
        return false;
    }
    if (!read_size(in, size) || (!custom && (*size < 0 || *size > in->end - in->at))) return false;
    if (!skip(in, ":") || !skip(in, "{")) return false;
    if (custom) return check_custom_size(cx, in, *size);
    if (class->magic[ZL_MAGIC_UNSERIALIZE] || !class->interface_count) return true;
    if (!zl_class_is(class, ZL_CLASS(cx, Serializable))) return true;
    zl_raise(cx, ZL_E_WARNING, "Erroneous data format for unserializing '%s'", class->name->bytes);
    return false;
}

static zl_value read_named_object(zl_context *cx, reader *in, zl_string *name, const char *name_end) {
    zl_unserializer *shared = in->shared;
    bool custom = *in->at == 'C';
    const zl_class *class = shared->last_class;
    if (!class || !zl_string_equals(class->name, name)) {
        if (!is_class_name(name)) return zl_undefined();
        class = find_class(cx, shared, name);
        if (cx->exception) return zl_undefined();
        shared->last_class = class;
        shared->last_wakeup = class ? wakeup_of(class) : NULL;
    }
    const zl_function *wakeup = shared->last_wakeup;
    const zl_class *made = class ? class : ZL_CLASS(cx, __PHP_Incomplete_Class);
    in->at = name_end;
    int64_t size;
    zl_object *object = begin_object(cx, in, made, custom, &size) ? zl_object_new(cx, made) : NULL;
    if (!object) return zl_undefined();
    if (!class) {
        zl_array_set(cx, zl_object_dynamic(cx, object), ZL_STR("__PHP_Incomplete_Class_Name"),
                     zl_retain(zl_string_value(name)));
    }
    zl_value value = number_value(cx, shared, zl_object_value(object));
    if (custom ? read_custom_data(cx, in, object, size) : read_members(cx, in, object, (uint64_t)size, wakeup)) {
        return value;
    }
    zl_release(cx, value);
    return zl_undefined();
}

static zl_value read_object(zl_context *cx, reader *in) {
    uint64_t length;
    const char *text = read_quoted(in, &length, false, ':');
    if (!text) return zl_undefined();
    if (*text == '\0' || *text == '\\') return fail_at(in, in->at + 2);
    zl_value name = zl_record_key(cx, in->shared->records, text, length);
    zl_value value = read_named_object(cx, in, name.string, text + length);
    zl_release(cx, name);
    return value;
}

static zl_value read_case(zl_context *cx, reader *in, zl_string *enum_name, zl_string *case_name, const char *end) {
    if (!is_class_name(enum_name)) return zl_undefined();
    const zl_class *class = zl_load_class(cx, enum_name);
    if (!class || !(class->flags & ZL_CLASS_ENUM)) {
        if (!cx->exception) zl_warn(cx, "Class '%s' %s", enum_name->bytes, class ? "is not an enum" : "not found");
        return zl_undefined();
    }
    in->at = end;
    const zl_class_constant *constant = zl_table_find(&class->constants, case_name);
    if (constant && constant->flags & ZL_ENUM_CASE) return zl_retain(zl_class_constant_value(cx, constant));
    zl_warn(cx, constant ? "%s::%s is not an enum case" : "Undefined constant %s::%s", enum_name->bytes,
            case_name->bytes);
    return zl_undefined();
}

static zl_value read_enum(zl_context *cx, reader *in) {
    uint64_t length;
    const char *text = read_quoted(in, &length, false, ';');
    const char *colon = text ? memchr(text, ':', length) : NULL;
    if (text && !colon) zl_warn(cx, "Invalid enum name '%.*s' (missing colon)", (int)length, text);
    if (!colon) return zl_undefined();
    zl_string *enum_name = zl_string_new(cx, text, (size_t)(colon - text));
    zl_string *case_name = zl_string_new(cx, colon + 1, length - enum_name->length - 1);
    zl_value value = read_case(cx, in, enum_name, case_name, text + length + 2);
    zl_string_release(cx, enum_name);
    zl_string_release(cx, case_name);
    return value;
}

static zl_value read_back_reference(zl_context *cx, reader *in, const zl_array *table) {
    uint64_t number;
    const char *at = read_header(in, ";", &number);
    if (!at) return zl_undefined();
    in->at = at;
    const zl_value *target = table ? zl_array_find_int(table, (int64_t)number) : NULL;
    return target && zl_is_counted(*target) ? zl_retain(*target) : zl_undefined();
}

// An array has its number before its elements do, so a reference to it holds an empty one until it is whole.
static zl_value read_numbered_array(zl_context *cx, reader *in) {
    zl_value holder = number_value(cx, in->shared, zl_array_value(zl_empty_array()));
    zl_value array = read_array(cx, in);
    if (ZL_LIKELY(!zl_is(holder, ZL_REFERENCE))) return array;
    if (zl_is_defined(array) && zl_reference_assign(cx, holder.reference, array)) return holder;
    zl_release(cx, holder);
    return zl_undefined();
}

static zl_value read_value(zl_context *cx, reader *in) {
    zl_value value;
    switch (byte_at(in, in->at)) {
    case 's': value = read_string(cx, in, false); break;
    case 'i': value = read_int(cx, in); break;
    case 'E': value = read_enum(cx, in); break;
    case 'r': value = read_back_reference(cx, in, in->shared->objects); break;
    case 'R': return read_back_reference(cx, in, in->shared->targets);
    case 'a': return read_numbered_array(cx, in);
    case 'O':
    case 'C': return read_object(cx, in);
    default: value = read_scalar(cx, in);
    }
    return number_value(cx, in->shared, value);
}

// What a failed read has made must not be reached by a later one.
static void forget_after(zl_context *cx, zl_array *table, int64_t count) {
    for (uint32_t i = 0; table && i < table->used; i++) {
        if (zl_array_key_at(table, i).integer > count) zl_replace(cx, &table->values[i], zl_null());
    }
}

zl_value zl_unserialize(zl_context *cx, zl_unserializer *shared, const char **cursor, const char *end) {
    reader in = {shared, *cursor, end};
    int64_t count = shared->count;
    zl_value value = read_value(cx, &in);
    *cursor = in.at;
    if (!zl_is_defined(value) && shared->users > 1) {
        forget_after(cx, shared->targets, count);
        forget_after(cx, shared->objects, count);
    }
    return value;
}

static bool allow_class(zl_context *cx, zl_array *allowed, zl_value entry) {
    if (!zl_accepts(ZL_TYPE_STRING | ZL_TYPE_OBJECT, entry)) {
        zl_throw(cx, ZL_TYPE_ERROR,
                 "unserialize(): Option \"allowed_classes\" must be an array of class names, %s given",
                 zl_value_name(entry));
        return false;
    }
    zl_string *name = zl_to_string(cx, entry), *lower = zl_string_lower(cx, name);
    if (!is_class_name(name)) {
        zl_throw(cx, ZL_VALUE_ERROR,
                 "unserialize(): Option \"allowed_classes\" must be an array of class names, \"%s\" given",
                 name->bytes);
    }
    zl_array_set(cx, allowed, lower, zl_null());
    zl_string_release(cx, name);
    zl_string_release(cx, lower);
    return !cx->exception;
}

static bool read_allowed_classes(zl_context *cx, zl_unserializer *shared, zl_value option, zl_array **allowed) {
    if (!zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_BOOL, option)) {
        zl_throw(cx, ZL_TYPE_ERROR, "unserialize(): Option \"allowed_classes\" must be of type array|bool, %s given",
                 zl_value_name(option));
        return false;
    }
    if (zl_is(option, ZL_TRUE)) return true;
    *allowed = zl_array_new_map(cx, 8);
    if (!shared->class_lists) shared->class_lists = zl_array_new(cx, 1);
    zl_array_push(cx, shared->class_lists, zl_array_value(*allowed));
    if (!zl_is(option, ZL_ARRAY)) return true;
    zl_retain(option);
    ZL_ARRAY_EACH (option.array, position) {
        if (!allow_class(cx, *allowed, zl_deref(option.array->values[position]))) break;
    }
    zl_release(cx, option);
    return !cx->exception;
}

static bool read_depth_limit(zl_context *cx, zl_value option, read_options *options) {
    if (!zl_is(option, ZL_INT)) {
        zl_throw(cx, ZL_TYPE_ERROR, "unserialize(): Option \"max_depth\" must be of type int, %s given",
                 zl_value_name(option));
    } else if (option.integer < 0) {
        zl_throw(cx, ZL_VALUE_ERROR, "unserialize(): Option \"max_depth\" must be greater than or equal to 0");
    }
    options->depth_limit = option.integer;
    options->depth = 0;
    return !cx->exception;
}

static zl_value read_whole(zl_context *cx, zl_unserializer *shared, const zl_string *text) {
    if (!text->length) return zl_bool(false);
    const char *at = text->bytes;
    zl_value value = zl_unserialize(cx, shared, &at, zl_string_end(text));
    if (!cx->exception && (!zl_is_defined(value) || at < zl_string_end(text))) {
        zl_warn(cx, "%s at offset %td of %zu bytes", zl_is_defined(value) ? "Extra data starting" : "Error",
                at - text->bytes, text->length);
    }
    return zl_is_defined(value) ? value : zl_bool(false);
}

// A call inside Serializable::unserialize() keeps the outer call's options unless it gives its own.
//@ function unserialize(string $data, array $options = []): mixed
static zl_value fn_unserialize(zl_context *cx, zl_string *text, zl_array *options) {
    const zl_value *classes = zl_array_find(options, ZL_STR("allowed_classes"));
    const zl_value *depth = zl_array_find(options, ZL_STR("max_depth"));
    zl_array *allowed = NULL;
    zl_unserializer *shared = zl_unserializer_open(cx, text->bytes, text->length);
    read_options outer = shared->options;
    zl_value value = zl_undefined();
    if ((!classes || read_allowed_classes(cx, shared, zl_deref(*classes), &allowed)) &&
        (!depth || read_depth_limit(cx, zl_deref(*depth), &shared->options))) {
        if (classes) shared->options.allowed_classes = allowed;
        shared->last_class = NULL;
        value = read_whole(cx, shared, text);
    }
    shared->options = outer;
    shared->last_class = NULL;
    zl_unserializer_close(cx, shared);
    return zl_unwrap(cx, value);
}
