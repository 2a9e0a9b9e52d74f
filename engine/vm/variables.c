// Variables by name: name tables, globals, and static variables.
#include "vm/variables.h"
#include "vm/runtime.h"

// A frame whose locals stand for a table's variables. A frame further out may have stood for some of them before,
// and gets them back.
typedef struct attachment {
    struct attachment *outer;
    zl_frame *frame;
    zl_array *table;
    bool owns_table;
    zl_value *previous[]; // By local.
} attachment;

//@ state
typedef struct names_state {
    attachment *innermost;
    zl_array *unseen; // For a function that has no way to look at it.
} names_state;

static attachment **link_of(zl_context *cx, const zl_frame *frame) {
    attachment **link = &ZL_STATE(cx, names_state)->innermost;
    while ((*link)->frame != frame)
        link = &(*link)->outer;
    return link;
}

static zl_value *through_indirect(zl_value *entry) {
    return entry->tag == ZL_INDIRECT ? entry->target : entry;
}

// With `keep`, the locals are the variables; otherwise they are undefined so far, and take the table's values.
static void attach(zl_context *cx, zl_frame *frame, zl_array *table, bool owned, bool keep) {
    const zl_function *function = frame->function;
    names_state *state = ZL_STATE(cx, names_state);
    attachment *record = zl_alloc(cx, sizeof *record + function->local_count * sizeof(zl_value *));
    *record = (attachment){state->innermost, frame, table, owned};
    // All memory is taken before anything moves, so that memory_limit leaves the variables whole.
    size_t needed = (size_t)table->used + function->local_count;
    if (needed > table->capacity) zl_array_reserve(cx, table, 2 * needed);
    for (uint32_t i = 0; i < function->local_count; i++) {
        zl_value key = zl_string_value(function->body->local_names[i]);
        zl_value *entry = keep ? NULL : zl_array_find(table, key.string);
        record->previous[i] = entry && entry->tag == ZL_INDIRECT ? entry->target : NULL;
        if (entry) {
            frame->registers[i] = *through_indirect(entry);
            through_indirect(entry)->tag = ZL_UNDEFINED;
            *entry = (zl_value){.target = &frame->registers[i], .tag = ZL_INDIRECT};
        } else {
            zl_array_add_new(cx, table, key, (zl_value){.target = &frame->registers[i], .tag = ZL_INDIRECT});
        }
    }
    state->innermost = record;
    frame->flags |= ZL_FRAME_NAME_TABLE;
}

void zl_attach_names(zl_context *cx, zl_frame *frame, zl_array *table) {
    attach(cx, frame, table, false, false);
}

// Runs no PHP code.
static void hand_back(zl_context *cx, attachment *record) {
    zl_frame *frame = record->frame;
    for (uint32_t i = 0; i < frame->function->local_count; i++) {
        zl_value *local = &frame->registers[i];
        zl_value *entry = zl_array_find(record->table, frame->function->body->local_names[i]);
        // A suspended fiber's script may have taken the variable over since; that one then inherits our predecessor.
        if (entry->target != local) {
            for (attachment *other = ZL_STATE(cx, names_state)->innermost; other; other = other->outer) {
                for (uint32_t j = 0; j < other->frame->function->local_count; j++) {
                    if (other->previous[j] == local) other->previous[j] = record->previous[i];
                }
            }
            continue;
        }
        if (record->previous[i]) {
            *record->previous[i] = *local;
            entry->target = record->previous[i];
        } else if (zl_is_defined(*local)) {
            *entry = *local;
        } else {
            zl_release(cx, zl_array_take_at(cx, record->table, (uint32_t)(entry - record->table->values)));
        }
        local->tag = ZL_UNDEFINED;
    }
}

void zl_detach_names(zl_context *cx, zl_frame *frame) {
    attachment **link = link_of(cx, frame);
    attachment *record = *link;
    *link = record->outer;
    frame->flags &= ~ZL_FRAME_NAME_TABLE;
    hand_back(cx, record);
    if (record->owns_table) zl_array_release(cx, record->table);
    zl_free(cx, record);
}

void zl_move_names(zl_context *cx, const zl_frame *from, zl_frame *to) {
    attachment *record = *link_of(cx, from);
    record->frame = to;
    for (uint32_t i = 0; i < to->function->local_count; i++) {
        zl_array_find(record->table, to->function->body->local_names[i])->target = &to->registers[i];
    }
}

void zl_rescue_names(zl_context *cx, const zl_frame *survivor) {
    for (zl_frame *frame = cx->frame; frame && frame != survivor; frame = frame->caller) {
        if (!(frame->flags & ZL_FRAME_NAME_TABLE)) continue;
        attachment **link = link_of(cx, frame);
        attachment *record = *link;
        *link = record->outer;
        frame->flags &= ~ZL_FRAME_NAME_TABLE;
        if (!record->owns_table) hand_back(cx, record);
    }
}

zl_array *zl_caller_variables(zl_context *cx) {
    zl_frame *frame = zl_script_frame(cx);
    if (!frame) return cx->globals;
    if (!frame->function->body->uses_names) {
        names_state *state = ZL_STATE(cx, names_state);
        return state->unseen ? state->unseen : (state->unseen = zl_array_new_map(cx, 4));
    }
    if (!(frame->flags & ZL_FRAME_NAME_TABLE))
        attach(cx, frame, zl_array_new_map(cx, frame->function->local_count + 4), true, true);
    return (*link_of(cx, frame))->table;
}

zl_value *zl_caller_variable(zl_context *cx, zl_string *name) {
    enum { FEW_LOCALS = 24 };
    zl_frame *frame = zl_script_frame(cx);
    if (!frame || !frame->function->body->uses_names || frame->flags & ZL_FRAME_NAME_TABLE ||
        frame->function->local_count > FEW_LOCALS)
        return zl_variable_find(zl_caller_variables(cx), name);
    for (uint32_t i = 0; i < frame->function->local_count; i++) {
        if (zl_string_equals(frame->function->body->local_names[i], name))
            return zl_is_defined(frame->registers[i]) ? &frame->registers[i] : NULL;
    }
    return NULL;
}

zl_value *zl_variable_find(const zl_array *table, zl_string *name) {
    zl_value *entry = zl_array_find(table, name);
    return entry && zl_is_defined(*through_indirect(entry)) ? through_indirect(entry) : NULL;
}

zl_value *zl_variable_slot(zl_context *cx, zl_array *table, zl_string *name) {
    zl_value *slot = through_indirect(zl_array_slot(cx, table, zl_string_value(name)));
    if (!zl_is_defined(*slot)) *slot = zl_null();
    return slot;
}

void zl_variable_assign(zl_context *cx, zl_array *table, zl_string *name, zl_value value) {
    zl_release(cx, zl_assign(cx, zl_variable_slot(cx, table, name), value, false));
}

void zl_variable_unset(zl_context *cx, zl_array *table, zl_string *name) {
    zl_value *entry = zl_array_find(table, name);
    if (entry && entry->tag == ZL_INDIRECT) {
        zl_replace(cx, entry->target, zl_undefined());
    } else if (entry) {
        zl_array_remove(cx, table, zl_string_value(name));
    }
}

// Such a name becomes an integer key.
static bool has_numeric_name(const zl_array *table) {
    ZL_ARRAY_EACH (table, position) {
        char first = zl_array_key_at(table, position).string->bytes[0];
        if (zl_is_digit(first) || first == '-') return true;
    }
    return false;
}

// The copy shares the table's keys, so nothing is hashed.
static zl_array *copy_variables(zl_context *cx, const zl_array *table) {
    zl_array *array = zl_array_copy(cx, table);
    for (uint32_t i = 0; i < array->used; i++) {
        if (array->values[i].tag != ZL_INDIRECT) continue;
        zl_value value = *array->values[i].target;
        array->values[i] = zl_is_defined(value) ? zl_retain_element(value) : zl_null();
        if (!zl_is_defined(value)) zl_release(cx, zl_array_take_at(cx, array, i));
    }
    array->pointer = zl_array_skip_holes(array, 0);
    return array;
}

zl_array *zl_variables_to_array(zl_context *cx, const zl_array *table) {
    if (!has_numeric_name(table)) return copy_variables(cx, table);
    zl_array *array = zl_array_new(cx, table->count);
    ZL_ARRAY_EACH (table, position) {
        zl_value value = *through_indirect(&table->values[position]);
        if (zl_is_defined(value))
            zl_array_add_new(cx, array, zl_key_of(zl_array_key_at(table, position).string), zl_retain_element(value));
    }
    return array;
}

bool zl_forbid_dynamic_call(zl_context *cx) {
    const zl_frame *caller = ZL_UNLIKELY(cx->boot) ? zl_script_frame(cx) : NULL;
    if (caller && caller->flags & ZL_FRAME_NAME_TABLE && (*link_of(cx, caller))->table == cx->globals)
        zl_boot_note_global(cx, caller->ip, NULL);
    if (!(cx->frame->flags & ZL_FRAME_DYNAMIC)) return true;
    zl_string *name = zl_function_display_name(cx, cx->frame->function);
    zl_throw(cx, ZL_ERROR, "Cannot call %s() dynamically", name->bytes);
    zl_string_release(cx, name);
    return false;
}

ZL_RUNTIME(this) {
    zl_object *this = zl_frame_this(frame);
    if (!this && !ip->flags) zl_throw(cx, ZL_ERROR, "Using $this when not in object context");
    return zl_finish(cx, frame, ip, this ? zl_retain(zl_object_value(this)) : zl_null());
}

ZL_RUNTIME(globals) {
    if (ZL_UNLIKELY(cx->boot)) zl_boot_note_global(cx, ip, NULL);
    return zl_finish(cx, frame, ip, zl_array_value(zl_variables_to_array(cx, cx->globals)));
}

static zl_array *table_for(zl_context *cx, const zl_instruction *ip, const zl_string *name) {
    zl_array *table = ip->flags & ZL_FETCH_GLOBAL ? cx->globals : zl_caller_variables(cx);
    if (ZL_UNLIKELY(cx->boot) && table == cx->globals) zl_boot_note_global(cx, ip, name);
    return table;
}

static zl_value fetch_named(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, zl_string *name) {
    zl_access access = ip->flags & ZL_FETCH_ACCESS;
    zl_array *table = table_for(cx, ip, name);
    zl_value *slot = zl_variable_find(table, name);
    if (!slot && zl_string_is(name, "this") && !(ip->flags & ZL_FETCH_GLOBAL)) {
        if (access >= ZL_ACCESS_WRITE)
            zl_throw(cx, ZL_ERROR, access == ZL_ACCESS_UNSET ? "Cannot unset $this" : "Cannot re-assign $this");
        if (cx->exception || zl_frame_this(frame))
            return cx->exception ? zl_undefined() : zl_retain(zl_object_value(frame->this));
    }
    if (!slot && (access == ZL_ACCESS_READ || access == ZL_ACCESS_READ_WRITE)) {
        zl_warn_undefined_variable(cx, name, ip->flags & ZL_FETCH_GLOBAL);
    }
    if (access < ZL_ACCESS_WRITE) return slot ? zl_retain(zl_deref(*slot)) : zl_null();
    if (cx->exception || (!slot && access == ZL_ACCESS_UNSET)) return zl_null();
    slot = zl_variable_slot(cx, table, name);
    // The table can grow while PHP code runs, so only a plain store gets a pointer into it.
    if (access == ZL_ACCESS_WRITE && (ip->flags & ZL_FETCH_PURPOSE) == ZL_FOR_REFERENCE)
        return zl_indirect(slot, NULL, false);
    return zl_retain(zl_reference_value(zl_make_reference(cx, slot)));
}

ZL_RUNTIME(fetch_variable) {
    zl_string *name = zl_take_name(cx, frame, ip);
    zl_value result = cx->exception ? zl_undefined() : fetch_named(cx, frame, ip, name);
    zl_string_release(cx, name);
    return zl_finish(cx, frame, ip, result);
}

ZL_RUNTIME(unset_variable) {
    if (zl_kind_a(ip) == ZL_LOCAL) {
        zl_replace(cx, zl_register(frame, ip->a), zl_undefined());
        return zl_proceed(cx, ip);
    }
    zl_string *name = zl_take_name(cx, frame, ip);
    if (!cx->exception) zl_variable_unset(cx, table_for(cx, ip, name), name);
    zl_string_release(cx, name);
    return zl_proceed(cx, ip);
}

static zl_next bind_local(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value *source, zl_next next) {
    zl_replace(cx, zl_register(frame, ip->a), zl_retain(zl_reference_value(zl_make_reference(cx, source))));
    return cx->exception ? NULL : next;
}

zl_value *zl_global_bound_by(zl_context *cx, const zl_instruction *ip) {
    zl_string *name = zl_peek(NULL, ip, ZL_CONSTANT, ip->b).string;
    zl_value *entry = zl_find_remembered(cx->globals, name, ip);
    if (!entry) entry = zl_find_and_remember(cx->globals, name, ip);
    return entry ? through_indirect(entry) : zl_variable_slot(cx, cx->globals, name);
}

ZL_RUNTIME(bind_global) {
    return bind_local(cx, frame, ip, zl_global_bound_by(cx, ip), ip + 1);
}

zl_value *zl_statics_of(zl_context *cx, const zl_function *function, zl_object *closure) {
    size_t size = function->body->static_count * sizeof(zl_value);
    zl_closure *data = closure && function->flags & ZL_FUNCTION_CLOSURE ? ZL_DATA(zl_closure, closure) : NULL;
    if (data) {
        if (!data->statics) data->statics = zl_alloc_zeroed(cx, size);
        return data->statics;
    }
    if (!cx->slots[function->statics_slot]) zl_slot_set(cx, function->statics_slot, zl_alloc_zeroed(cx, size));
    return cx->slots[function->statics_slot];
}

ZL_RUNTIME(bind_static) {
    zl_value *variable =
        &zl_statics_of(cx, frame->function, frame->flags & ZL_FRAME_OWNS_CLOSURE ? frame->closure : NULL)[ip->e];
    zl_value initial = zl_take_b(cx, frame, ip);
    if (zl_is_defined(*variable)) {
        zl_release(cx, initial);
    } else if (zl_is_defined(initial)) {
        *variable = initial;
    } else {
        return ip + 1;
    }
    return bind_local(cx, frame, ip, variable, zl_jump(ip, ip->d));
}
