// Reading and writing properties.
#include "jit/lowering.h"

static bool has_plain_properties(const zl_class *class) {
    return !class->handlers->read_property && !class->handlers->write_property && !class->handlers->has_property;
}

// A subclass keeps it in the same slot, or leaves that slot undefined.
static const zl_property *stored_property(const jit_builder *builder, const zl_class *class, zl_string *name) {
    if (!class || !has_plain_properties(class) || class->flags & (ZL_CLASS_INTERFACE | ZL_CLASS_TRAIT)) return NULL;
    zl_lookup lookup = zl_look_up_property(class, name, builder->at.frame->function->scope);
    bool is_stored =
        lookup.outcome == ZL_DECLARED && !zl_property_has_hooks(lookup.property) && lookup.property->slot != ZL_NO_SLOT;
    return is_stored ? lookup.property : NULL;
}

// For several classes that have all inherited it.
static const zl_property *shared_property(jit_builder *builder, jit_slot object, zl_string *name) {
    uint32_t count = jit_target_count(builder);
    const zl_property *first = count > 1 ? stored_property(builder, jit_target_at(builder, 0), name) : NULL;
    const zl_class *owner = first ? first->prototype->owner : NULL;
    const zl_property *property = stored_property(builder, owner, name);
    for (uint32_t i = 0; property && i < count; i++) {
        const zl_class *class = jit_target_at(builder, i);
        const zl_property *own = stored_property(builder, class, name);
        if (!own || own->slot != property->slot || !zl_class_is(class, owner)) return NULL;
    }
    if (!property || (jit_has(builder, JIT_MANY) && jit_has(builder, JIT_FALLS_BACK))) return NULL;
    jit_require(builder, jit_instance_test(builder, object, ir_pointer(builder->graph, owner)));
    jit_learn_class(&builder->state, object, owner, false);
    return property;
}

static uint32_t jit_memory_of_slot(uint32_t slot) {
    return (uint32_t)JIT_MEMORY_FIRST_PROPERTY << slot % (uint32_t)__builtin_popcount(JIT_MEMORY_PROPERTIES);
}

ir_address jit_slot_of(ir_node *object, uint32_t slot) {
    return ir_at(object, (int64_t)(offsetof(zl_object, slots) + slot * sizeof(zl_value)));
}

static void require_object_flags_clear(jit_builder *builder, ir_node *object, uint32_t flags) {
    jit_require(builder, jit_compare(builder, JIT_FIELD(builder, object, zl_object, flags, JIT_MEMORY_OBJECT),
                                     IR_SHARES_NO_BITS, flags));
}

// Its value is read first, so that nothing can come between adding the property and setting it.
static jit_member new_member(jit_builder *builder, ir_node *object, zl_string *name) {
    jit_read(builder, JIT_C);
    jit_call_in(builder, JIT_HEAP, ZL_TYPE_ARRAY, JIT_NO_SLOT);
    ir_node *element = JIT_HELPER(builder, jit_dynamic_property, object, ir_pointer(builder->graph, name));
    ir_forget(builder->graph, JIT_MEMORY_OBJECT | JIT_MEMORY_ARRAY | JIT_MEMORY_ELEMENT | JIT_MEMORY_ELEMENT_NUMBER);
    builder->at.site.kinds[JIT_RESULT] =
        (builder->at.site.kinds[JIT_RESULT] & ~JIT_UNDEFINED) | ZL_TYPE_NULL | JIT_PLAIN;
    return (jit_member){NULL, NULL, ir_at(element, 0), JIT_MEMORY_ELEMENT};
}

static jit_member dynamic_member(jit_builder *builder, ir_node *object, const zl_class *class, zl_string *name,
                                 jit_access access) {
    zl_lookup lookup = zl_look_up_property(class, name, builder->at.frame->function->scope);
    if (!has_plain_properties(class) || lookup.outcome != ZL_DYNAMIC || lookup.property) jit_give_up(builder);
    bool has_magic = class->magic[ZL_MAGIC_GET] || class->magic[ZL_MAGIC_ISSET] || class->magic[ZL_MAGIC_SET];
    if (has_magic && jit_has(builder, JIT_MISSING)) jit_give_up(builder);
    require_object_flags_clear(builder, object, ZL_OBJECT_LAZY | ZL_OBJECT_PROXY);
    bool may_create = class->flags & ZL_CLASS_ALLOWS_DYNAMIC && !(class->flags & ZL_CLASS_FORBIDS_DYNAMIC);
    if (may_create && access == JIT_UPDATE && zl_update_assigns(builder->at.ip) && jit_has(builder, JIT_MISSING))
        return new_member(builder, object, name);
    ir_node *table = JIT_FIELD(builder, object, zl_object, dynamic, JIT_MEMORY_OBJECT);
    if (access == JIT_TARGET || access == JIT_UPDATE) {
        jit_require(builder, jit_compare(builder, table, IR_NOT_EQUAL, 0));
        jit_require(builder,
                    jit_compare(builder, JIT_FIELD(builder, table, zl_array, refs, IR_UNTRACKED), IR_EQUAL, 1));
    }
    ir_key search = {IR_CALL | 3 << 8, table, NULL, (intptr_t)name};
    ir_node *element = ir_recall(builder->graph, search, JIT_MEMORY_ARRAY);
    if (!element)
        ir_note(builder->graph, search,
                element = JIT_LEAF(builder, jit_find_name, table, ir_pointer(builder->graph, name)));
    return (jit_member){NULL, table, ir_at(element, 0), JIT_MEMORY_ELEMENT, !has_magic};
}

// For a site that sees many classes.
static jit_member cached_member(jit_builder *builder, ir_node *object, jit_access access) {
    if (access == JIT_TARGET || access == JIT_UPDATE) jit_give_up(builder);
    // Only the runtime function fills the cache.
    builder->at.site.traits |= JIT_FALLS_BACK;
    ir_node *cached = JIT_LEAF(builder, jit_cached_slot, ir_context(builder->graph),
                               ir_pointer(builder->graph, builder->at.ip), object);
    return (jit_member){NULL, object, ir_at(cached, 0), JIT_MEMORY_PROPERTIES};
}

// For a name that is computed. What is not plainly there is left to the runtime function.
static jit_member named_member(jit_builder *builder, jit_slot slot, jit_access access) {
    bool assigns = access == JIT_UPDATE && zl_update_assigns(builder->at.ip);
    if (access == JIT_TARGET || (access == JIT_UPDATE && !assigns)) jit_give_up(builder);
    jit_slot name = jit_operand_slot(builder, JIT_B);
    JIT_CHOOSE(builder, name, jit_seen(builder, JIT_B), ZL_TYPE_STRING);
    ir_node *tag = assigns ? jit_tag(builder, jit_read(builder, JIT_C)) : jit_number(builder, ZL_UNDEFINED);
    ir_node *object = jit_word(builder, slot);
    builder->at.site.traits |= JIT_FALLS_BACK;
    ir_node *found = JIT_LEAF(builder, jit_named_slot, object, jit_word(builder, name),
                              ir_pointer(builder->graph, builder->at.frame->function->scope), tag);
    return (jit_member){NULL, object, ir_at(found, 0), JIT_MEMORY_PROPERTIES | JIT_MEMORY_ELEMENT};
}

// Inside its own hook, and where it has none for the access, a property with hooks is its backing store.
static bool is_backing_store(const jit_builder *builder, const zl_property *property, jit_access access) {
    const zl_function *function = builder->at.frame->function;
    if (property->slot == ZL_NO_SLOT) return false;
    if (!function->hooked_property || !zl_string_equals(function->hooked_property, property->name)) {
        return access == JIT_FETCH
                   ? !property->hooks[ZL_HOOK_GET]
                   : access == JIT_UPDATE && zl_update_assigns(builder->at.ip) && !property->hooks[ZL_HOOK_SET];
    }
    const zl_property *own = zl_table_find(&function->scope->properties, property->name);
    return zl_kind_a(builder->at.ip) == ZL_NONE && own->prototype == property->prototype;
}

// NULL if it is not declared. It has hooks, or else stored_property() would have found it.
static const zl_property *hooked_property(const jit_builder *builder, const zl_class *class, zl_string *name) {
    if (!class || !has_plain_properties(class)) return NULL;
    zl_lookup lookup = zl_look_up_property(class, name, builder->at.frame->function->scope);
    return lookup.outcome == ZL_DECLARED ? lookup.property : NULL;
}

// False if a hook has been called instead.
static bool find_member(jit_builder *builder, jit_slot slot, zl_string *name, jit_access access, jit_member *member) {
    const zl_class *class = NULL;
    const zl_property *property = stored_property(builder, jit_at(builder, slot)->class, name);
    if (!property && !(jit_at(builder, slot)->flags & JIT_EXACT)) property = shared_property(builder, slot, name);
    if (!property) property = stored_property(builder, class = jit_choose_class(builder, slot), name);
    if (!property && (property = hooked_property(builder, class, name))) {
        if (jit_call_hook(builder, slot, property)) return false;
        if (!is_backing_store(builder, property, access)) jit_give_up(builder);
    }
    ir_node *object = jit_word(builder, slot);
    *member = property ? (jit_member){property, object, jit_slot_of(object, property->slot),
                                      jit_memory_of_slot(property->slot)}
              : class  ? dynamic_member(builder, object, class, name, access)
                       : cached_member(builder, object, access);
    return true;
}
static ir_node *tag_of(jit_builder *builder, const jit_member *member) {
    return ir_load(builder->graph, ir_past(member->address, offsetof(zl_value, tag)), 4, member->memory);
}

// False if it has no value. That is then known to mean nothing more: no magic method, and no lazy object.
static bool open_member(jit_builder *builder, const jit_member *member, jit_slot hand, bool may_be_absent,
                        jit_place *place) {
    uint32_t seen = jit_seen(builder, JIT_RESULT);
    *place = jit_open(builder, hand, member->address, member->memory, seen);
    if (JIT_CHOOSE(builder, hand, seen, ZL_TYPE_MIXED, may_be_absent ? JIT_UNDEFINED : 0) == ZL_TYPE_MIXED) {
        if (member->property)
            jit_assume_type(builder, jit_at(builder, hand), &member->property->type, member->property->owner);
        return true;
    }
    if (!member->is_plainly_absent)
        jit_require(builder, jit_compare(builder, tag_of(builder, member), IR_EQUAL, ZL_SLOT_UNINITIALIZED));
    return false;
}

static void fetch(jit_builder *builder, const jit_member *member) {
    jit_place place;
    bool is_quiet = (builder->at.ip->flags & ZL_FETCH_ACCESS) == ZL_ACCESS_QUIET;
    if (!open_member(builder, member, JIT_RESULT_HAND, is_quiet, &place))
        jit_set(builder, JIT_RESULT_HAND, jit_constant(builder, zl_null()));
    jit_deliver(builder);
}

static void test(jit_builder *builder, const jit_member *member) {
    jit_place place;
    if (!open_member(builder, member, JIT_OLD_HAND, true, &place)) {
        jit_decide(builder, ir_always(builder->graph, false));
    } else if (builder->at.ip->flags == ZL_PRESENCE_SET) {
        jit_decide_kinds(builder, JIT_OLD_HAND, ZL_TYPE_MIXED & ~ZL_TYPE_NULL);
    } else {
        jit_decide(builder, jit_truth(builder, JIT_OLD_HAND, jit_seen(builder, JIT_RESULT)));
    }
}

static bool is_settable(const jit_builder *builder, const zl_property *property) {
    return !property || zl_may_set(property, builder->at.frame->function->scope);
}

static bool is_writable(const jit_builder *builder, const zl_property *property) {
    return is_settable(builder, property) && !(property && property->flags & ZL_READONLY);
}

// A target points into its object, so the temporary that holds that must not be the last to.
static void let_go_of_object(jit_builder *builder, const jit_member *member) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot slot = zl_kind_a(ip) == ZL_TEMPORARY ? jit_register(builder, ip->a) : JIT_NO_SLOT;
    if (!slot || !(jit_at(builder, slot)->kinds & JIT_COUNTED) || jit_is_borrowed(jit_at(builder, slot))) return;
    jit_require(
        builder,
        jit_compare(builder, JIT_FIELD(builder, jit_word(builder, slot), zl_object, refs, IR_UNTRACKED), IR_ABOVE, 1));
    jit_release_shared(builder, slot);
}

// An object is written to as a value, so it needs no target.
static void target(jit_builder *builder, const jit_member *member) {
    uint32_t purpose = builder->at.ip->flags & ZL_FETCH_PURPOSE;
    jit_place place;
    open_member(builder, member, JIT_RESULT_HAND, false, &place);
    uint32_t seen = jit_seen(builder, JIT_RESULT);
    bool is_object = purpose != ZL_FOR_REFERENCE && JIT_CHOOSE(builder, JIT_RESULT_HAND, seen, ZL_TYPE_ARRAY,
                                                               ZL_TYPE_OBJECT, ZL_TYPE_STRING) == ZL_TYPE_OBJECT;
    if (is_object && purpose == ZL_FOR_PROPERTY) {
        jit_deliver(builder);
        return;
    }
    bool is_typed = member->property && zl_type_is_declared(&member->property->type);
    if (!is_writable(builder, member->property) || (purpose == ZL_FOR_REFERENCE && is_typed && !place.reference))
        jit_give_up(builder);
    jit_release_shared(builder, JIT_RESULT_HAND);
    let_go_of_object(builder, member);
    jit_produce(builder, jit_target_value(builder, member->address, member->memory, member->owner,
                                          member->property && member->owner));
}

static void update(jit_builder *builder, const jit_member *member) {
    const zl_property *property = member->property;
    bool assigns = zl_update_assigns(builder->at.ip);
    if (!is_settable(builder, property)) jit_give_up(builder);
    jit_place place;
    bool has_value = open_member(builder, member, JIT_OLD_HAND, assigns && property, &place);
    if (has_value && !is_writable(builder, property)) jit_give_up(builder);
    if (!is_writable(builder, property)) require_object_flags_clear(builder, member->owner, ZL_OBJECT_CLONING);
    jit_update(builder, place, jit_seen(builder, JIT_RESULT), property);
}

void jit_access_member(jit_builder *builder, const jit_member *member, jit_access access) {
    static void (*const ways[])(jit_builder *, const jit_member *) = {fetch, target, update, test};
    ways[access](builder, member);
}

jit_slot jit_object_operand(jit_builder *builder, jit_access access) {
    const zl_instruction *ip = builder->at.ip;
    uint32_t seen = jit_seen(builder, JIT_A);
    if (zl_kind_a(ip) == ZL_NONE) return jit_this(builder);
    jit_slot slot = jit_operand_slot(builder, JIT_A);
    if (jit_at(builder, slot)->kinds & JIT_INDIRECT &&
        JIT_CHOOSE(builder, slot, seen & JIT_INDIRECT ? JIT_INDIRECT | ZL_TYPE_OBJECT : seen, JIT_INDIRECT,
                   ZL_TYPE_OBJECT) == JIT_INDIRECT)
        slot = jit_open_target(builder).slot;
    bool is_quiet = access == JIT_TEST || (access == JIT_FETCH && (ip->flags & ZL_FETCH_ACCESS) == ZL_ACCESS_QUIET);
    return JIT_CHOOSE(builder, slot, seen, ZL_TYPE_OBJECT,
                      is_quiet ? JIT_SCALAR | ZL_TYPE_STRING | ZL_TYPE_ARRAY : 0) == ZL_TYPE_OBJECT
               ? slot
               : JIT_NO_SLOT;
}

void jit_lower_property(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    jit_access access = (jit_access)(ip->opcode - ZL_OP_FETCH_PROPERTY);
    zl_value name = zl_constant_b(ip);
    if (access == JIT_FETCH && ip->flags & ZL_FETCH_IN_CONSTANT) jit_give_up(builder);
    jit_slot object = jit_object_operand(builder, access);
    jit_member member;
    if (!zl_is(name, ZL_STRING)) {
        if (!object) jit_give_up(builder);
        member = named_member(builder, object, access);
        jit_access_member(builder, &member, access);
    } else if (object) {
        if (find_member(builder, object, name.string, access, &member)) jit_access_member(builder, &member, access);
    } else if (access == JIT_TEST) {
        jit_decide(builder, ir_always(builder->graph, false));
    } else {
        jit_produce(builder, jit_constant(builder, zl_null()));
    }
}
