// Changing an array in place: stacks, queues, splicing and shuffling.
#include "ext/random/random.h"
#include "ext/standard/arrays.h"

//@ function array_push(array &$array, mixed ...$values): int
static int64_t fn_array_push(zl_context *cx, zl_reference *variable, zl_arguments values) {
    zl_array *array = zl_array_separate(cx, &variable->value);
    for (uint32_t i = 0; i < values.count; i++) {
        if (!zl_array_push(cx, array, zl_retain(values.values[i]))) return 0;
    }
    return array->count;
}

//@ function array_pop(array &$array): mixed
static zl_value fn_array_pop(zl_context *cx, zl_reference *variable) {
    if (variable->value.array->count == 0) return zl_null();
    return zl_unwrap(cx, zl_array_pop(cx, zl_array_separate(cx, &variable->value)));
}

//@ function array_shift(array &$array): mixed
static zl_value fn_array_shift(zl_context *cx, zl_reference *variable) {
    if (variable->value.array->count == 0) return zl_null();
    return zl_unwrap(cx, zl_array_shift(cx, zl_array_separate(cx, &variable->value)));
}

typedef struct splice {
    uint32_t offset; // In elements.
    uint32_t length;
    const zl_value *inserted; // May have holes.
    uint32_t inserted_slots;
    uint32_t inserted_count;
    zl_array *removed; // Gets what is taken out; NULL when `length` is 0.
    const zl_array *source;
} splice;

static void splice_list(zl_context *cx, zl_array *list, const splice *job) {
    uint32_t count = list->count - job->length + job->inserted_count;
    if (count > list->capacity) zl_array_reserve(cx, list, zl_max_size(count, list->count + list->count / 2 + 2));
    zl_value *gap = list->values + job->offset;
    if (job->length) {
        memcpy(job->removed->values, gap, job->length * sizeof *gap);
        zl_list_end(job->removed, job->removed->values + job->length);
    }
    memmove(gap + job->inserted_count, gap + job->length, (list->count - job->offset - job->length) * sizeof *gap);
    zl_copy_elements(gap, job->inserted, job->inserted_slots);
    list->next_index = list->count = list->used = count;
    list->pointer = 0;
}

static uint32_t spliced_position(void *data, uint32_t position) {
    const splice *job = data;
    uint32_t index = 0;
    for (uint32_t i = 0; i < position && i < job->source->used; i++)
        index += zl_is_defined(job->source->values[i]);
    if (index < job->offset) return index;
    return job->offset + job->inserted_count +
           (index > job->offset + job->length ? index - job->offset - job->length : 0);
}

static void push_inserted(zl_context *cx, zl_array *array, const splice *job) {
    for (uint32_t i = 0; i < job->inserted_slots; i++) {
        if (zl_is_defined(job->inserted[i])) zl_array_push(cx, array, zl_retain_element(job->inserted[i]));
    }
}

static void splice_variable(zl_context *cx, zl_reference *variable, splice *job) {
    zl_array *source = variable->value.array;
    if (source->cursors || zl_array_is_dense(source)) source = zl_array_separate(cx, &variable->value);
    if (zl_array_is_dense(source) && !source->cursors) {
        splice_list(cx, source, job);
        return;
    }
    zl_array *result = zl_array_new(cx, (size_t)source->count - job->length + job->inserted_count);
    uint32_t index = 0;
    ZL_ARRAY_EACH (source, position) {
        if (index == job->offset) push_inserted(cx, result, job);
        zl_array *target = index++ - job->offset < job->length ? job->removed : result;
        zl_array_add_renumbered(cx, target, zl_array_key_at(source, position),
                                zl_retain_element(source->values[position]));
    }
    if (job->offset == source->count) push_inserted(cx, result, job);
    job->source = source;
    if (source->cursors) zl_cursors_move(cx, source, result, spliced_position, job);
    zl_replace(cx, &variable->value, zl_array_value(result));
}

//@ function array_unshift(array &$array, mixed ...$values): int
static int64_t fn_array_unshift(zl_context *cx, zl_reference *variable, zl_arguments values) {
    int64_t count = (int64_t)variable->value.array->count + values.count;
    splice job = {.inserted = values.values, .inserted_slots = values.count, .inserted_count = values.count};
    splice_variable(cx, variable, &job);
    return count;
}

// Reads an offset and a length as array_slice() does.
static void clamp_range(uint32_t count, int64_t *offset, zl_optional_int *length) {
    if (*offset < 0) *offset = *offset < -(int64_t)count ? 0 : count + *offset;
    if (*offset > count) *offset = count;
    int64_t rest = count - *offset;
    if (!length->present || length->value > rest) length->value = rest;
    if (length->value < 0) length->value = length->value < -rest ? 0 : rest + length->value;
}

//@ function array_splice(array &$array, int $offset, ?int $length = null, mixed $replacement = []): array
static zl_array *fn_array_splice(zl_context *cx, zl_reference *variable, int64_t offset, zl_optional_int length,
                                 zl_value replacement) {
    zl_array *inserted = zl_to_array(cx, replacement);
    splice job = {.inserted = inserted->values, .inserted_slots = inserted->used, .inserted_count = inserted->count};
    if (zl_check_arrays(cx, &variable->value, 1, 1)) { // The conversion may have run PHP code.
        clamp_range(variable->value.array->count, &offset, &length);
        job.offset = (uint32_t)offset;
        job.length = (uint32_t)length.value;
        job.removed = job.length ? zl_array_new(cx, job.length) : zl_empty_array();
        splice_variable(cx, variable, &job);
    }
    zl_array_release(cx, inserted);
    return job.removed;
}

//@ pure function array_slice(array $array, int $offset, ?int $length = null, bool $preserve_keys = false): array
static zl_array *fn_array_slice(zl_context *cx, zl_array *array, int64_t offset, zl_optional_int length,
                                bool keeps_keys) {
    clamp_range(array->count, &offset, &length);
    uint32_t count = (uint32_t)length.value;
    if (count == 0) return zl_empty_array();
    if (count == array->used && zl_array_is_pristine(array)) return zl_array_retain(array);
    if (zl_array_is_dense(array) && (!keeps_keys || offset == 0)) {
        zl_array *list = zl_array_new(cx, count);
        return zl_list_end(list, zl_copy_elements(list->values, array->values + offset, count));
    }
    uint32_t position = array->count == array->used ? (uint32_t)offset : zl_array_skip_holes(array, 0);
    for (; array->count != array->used && offset > 0; offset--)
        position = zl_array_skip_holes(array, position + 1);
    zl_array *slice = zl_array_new(cx, count);
    for (; count > 0; count--, position = zl_array_skip_holes(array, position + 1)) {
        zl_value key = zl_array_key_at(array, position);
        if (key.tag == ZL_INT && !keeps_keys) {
            zl_array_push(cx, slice, zl_retain_element(array->values[position]));
        } else {
            zl_array_add_from(cx, slice, array, position);
        }
    }
    return slice;
}

//@ function shuffle(array &$array): true
static void fn_shuffle(zl_context *cx, zl_reference *variable) {
    zl_array *shuffled = zl_random_shuffle(cx, zl_default_random(cx), variable->value.array);
    if (shuffled) zl_array_install(cx, variable, shuffled);
}

//@ function array_rand(array $array, int $num = 1): array|string|int
static zl_value fn_array_rand(zl_context *cx, zl_array *array, int64_t count) {
    return zl_random_pick_keys(cx, zl_default_random(cx), array, count);
}
