// What is reached by name or by class: definitions, constants, static properties, and tests of class and type.
#include "jit/lowering.h"

static ir_node *jit_definition(jit_builder *builder, uint32_t slot, uint32_t memory) {
    return ir_load(builder->graph,
                   ir_at(ir_context(builder->graph), (int64_t)(offsetof(zl_context, slots) + slot * sizeof(void *))), 8,
                   memory);
}

// A name that has been defined stays so; one that has not may be by any call.
void jit_require_definition(jit_builder *builder, uint32_t slot, const void *definition) {
    ir_node *expected = ir_pointer(builder->graph, definition);
    ir_key key = {IR_CONTEXT, expected, NULL, slot};
    uint32_t memory = definition ? IR_UNTRACKED : JIT_MEMORY_CONTEXT;
    if (ir_recall(builder->graph, key, memory)) return;
    jit_require(builder, ir_compare(jit_definition(builder, slot, IR_UNTRACKED), IR_EQUAL, expected));
    ir_note(builder->graph, key, expected);
}

ir_node *jit_require_defined(jit_builder *builder, uint32_t slot) {
    ir_node *definition = jit_definition(builder, slot, IR_IMMUTABLE);
    jit_require(builder, jit_compare(builder, definition, IR_NOT_EQUAL, 0));
    return definition;
}

bool jit_has_this(jit_builder *builder) {
    const zl_function *function = builder->at.frame->function;
    if (!function->scope || function->flags & ZL_STATIC) return false;
    if (!(function->flags & (ZL_FUNCTION_CLOSURE | ZL_FUNCTION_SCRIPT | ZL_FUNCTION_THUNK))) return true;
    ir_node *flags = jit_tag(builder, builder->at.frame->base + JIT_FLAGS);
    return jit_follow(builder, jit_compare(builder, flags, IR_SHARES_BITS, ZL_FRAME_HAS_THIS), true,
                      !(function->flags & ZL_FUNCTION_USES_THIS) || jit_has(builder, JIT_FALLS_BACK));
}

jit_value jit_object_in_header(jit_builder *builder, jit_slot slot) {
    jit_value object = jit_typed(builder, ZL_OBJECT, jit_word(builder, slot));
    object.class = jit_at(builder, slot)->class;
    object.flags = jit_at(builder, slot)->flags & JIT_EXACT;
    object.lender = (uint16_t)slot;
    return object;
}

jit_slot jit_this(jit_builder *builder) {
    jit_set(builder, JIT_FIRST_HAND, jit_object_in_header(builder, builder->at.frame->base));
    return JIT_FIRST_HAND;
}

ir_node *jit_class_of(jit_builder *builder, jit_slot object) {
    const jit_value *value = jit_at(builder, object);
    return value->flags & JIT_EXACT ? ir_pointer(builder->graph, value->class)
                                    : JIT_FIELD(builder, jit_word(builder, object), zl_object, class, IR_IMMUTABLE);
}

ir_node *jit_called_class(jit_builder *builder) {
    jit_slot header = builder->at.frame->base;
    if (!builder->at.frame->function->scope) return jit_number(builder, 0);
    return jit_has_this(builder) ? jit_class_of(builder, header) : jit_word(builder, header);
}

static uint32_t end_of_targets(const jit_builder *builder, uint32_t index) {
    while (index < JIT_TARGET_LIMIT && builder->at.site.targets[index])
        index++;
    return index;
}

uint32_t jit_target_count(const jit_builder *builder) {
    return end_of_targets(builder, 0);
}

const void *jit_target_at(const jit_builder *builder, uint32_t index) {
    return jit_in_generation(builder, builder->at.site.targets[index]);
}

static const zl_class *choose_called_class(jit_builder *builder) {
    ir_node *called = jit_called_class(builder);
    if (ir_is_constant(called)) return (const zl_class *)called->constant;
    if (builder->at.frame->function->scope->flags & ZL_FINAL &&
        !(builder->at.frame->function->flags & ZL_FUNCTION_FOREIGN_THIS))
        return builder->at.frame->function->scope;
    for (uint32_t i = 0, count = jit_target_count(builder); i < count; i++) {
        const zl_class *class = jit_target_at(builder, i);
        if (jit_follow(builder, ir_compare(called, IR_EQUAL, ir_pointer(builder->graph, class)), true,
                       i + 1 < count || jit_has(builder, JIT_MANY)))
            return class;
    }
    jit_give_up(builder);
}

const zl_class *jit_class_operand(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    const zl_class *scope = builder->at.frame->function->scope;
    const zl_class *class = NULL;
    if (zl_kind_a(ip) == ZL_CONSTANT && jit_target_count(builder) == 1) {
        class = jit_target_at(builder, 0);
        jit_require_definition(builder, (uint32_t)(jit_literal(builder, ip->a).tag >> ZL_SLOT_SHIFT), class);
    } else if (zl_kind_a(ip) == ZL_NONE && scope) {
        class = ip->a == ZL_REFERENCE_SELF     ? scope
                : ip->a == ZL_REFERENCE_PARENT ? scope->parent
                                               : choose_called_class(builder);
    }
    if (!class || class->flags & ZL_CLASS_TRAIT) jit_give_up(builder);
    return class;
}

ir_condition jit_class_test(jit_builder *builder, jit_slot object, const zl_class *class) {
    return jit_compare(builder, JIT_FIELD(builder, jit_word(builder, object), zl_object, class_id, IR_IMMUTABLE),
                       IR_EQUAL, class->id);
}

static bool jit_may_be(const jit_value *object, const zl_class *class) {
    return !object->class || zl_class_is(class, object->class);
}

const zl_class *jit_choose_class_from(jit_builder *builder, jit_slot object, uint32_t first) {
    const jit_value *value = jit_at(builder, object);
    if (value->flags & JIT_EXACT) return value->class;
    uint32_t count = jit_has(builder, JIT_MANY) ? first : end_of_targets(builder, first);
    while (count > first && !jit_may_be(value, jit_target_at(builder, count - 1)))
        count--;
    for (uint32_t i = first; i < count; i++) {
        const zl_class *class = jit_target_at(builder, i);
        if (!jit_may_be(value, class) ||
            !jit_follow(builder, jit_class_test(builder, object, class), true, i + 1 < count))
            continue;
        jit_learn_class(&builder->state, object, class, true);
        return class;
    }
    return NULL;
}

const zl_class *jit_choose_class(jit_builder *builder, jit_slot object) {
    return jit_choose_class_from(builder, object, 0);
}

ir_condition jit_instance_test(jit_builder *builder, jit_slot object, ir_node *class) {
    ir_graph *graph = builder->graph;
    const jit_value *value = jit_at(builder, object);
    const zl_class *known = ir_is_constant(class) ? (const zl_class *)class->constant : NULL;
    if (known && value->class && (value->flags & JIT_EXACT || zl_class_is(value->class, known)))
        return ir_always(graph, zl_class_is(value->class, known));
    if (known && known->flags & ZL_FINAL) return jit_class_test(builder, object, known);
    ir_node *own = jit_class_of(builder, object);
    ir_node *id = known ? jit_number(builder, known->id) : JIT_FIELD(builder, class, zl_class, id, IR_IMMUTABLE);
    ir_node *index = ir_binary(graph, IR_AND, JIT_FIELD(builder, own, zl_class, supertype_mask, IR_IMMUTABLE), id);
    ir_node *supertypes = JIT_FIELD(builder, own, zl_class, supertypes, IR_IMMUTABLE);
    return ir_compare(ir_load(graph, ir_indexed(graph, supertypes, index, sizeof(uint32_t), 0), 4, IR_IMMUTABLE),
                      IR_EQUAL, id);
}

// The class, or the ancestor or interface of it, that has the name. Wherever the class exists, the name means that.
static const zl_class *ancestor_named(const zl_class *class, const zl_symbol *name) {
    for (uint32_t i = 0; class && i < class->interface_count; i++) {
        if (class->interfaces[i]->declaration->name.symbol == name) return class->interfaces[i];
    }
    while (class && class->declaration->name.symbol != name)
        class = class->parent;
    return class;
}

// The one class that a type names first, or NULL.
static const zl_symbol *first_class_of(const zl_type *type) {
    return type->class_count && !type->classes->joins_next ? type->classes->name.symbol : NULL;
}

void jit_assume_type(jit_builder *builder, jit_value *value, const zl_type *type, const zl_class *scope) {
    if (!zl_type_is_declared(type)) return;
    uint32_t kinds = type->mask & ZL_TYPE_MIXED;
    if (type->class_count || type->mask & ZL_TYPE_STATIC) kinds |= ZL_TYPE_OBJECT;
    if (type->mask & ZL_TYPE_CALLABLE) kinds |= ZL_TYPE_STRING | ZL_TYPE_ARRAY | ZL_TYPE_OBJECT;
    if (type->mask & ZL_TYPE_VOID) kinds |= ZL_TYPE_NULL;
    if (value->kinds & kinds) jit_narrow(builder, value, kinds | JIT_UNDEFINED | JIT_REFERENCE);
    if (type->class_count != 1 || type->mask & (ZL_TYPE_OBJECT | ZL_TYPE_CALLABLE | ZL_TYPE_STATIC) ||
        !first_class_of(type))
        return;
    value->declared = first_class_of(type);
    if (!value->class) value->class = ancestor_named(scope, value->declared);
}

static bool is_surely_accepted(const jit_value *object, const zl_type *type) {
    if (type->mask & ZL_TYPE_CALLABLE && object->class && object->class->handlers == &zl_closure_handlers) return true;
    if (type->class_count == 0) return false;
    for (const zl_type_class *each = type->classes; each < type->classes + type->class_count;
         each += zl_type_group_size(each)) {
        const zl_symbol *name = each->joins_next ? NULL : each->name.symbol;
        if (name && (object->declared == name || ancestor_named(object->class, name))) return true;
    }
    return false;
}

// As zl_type_surely_accepts(), and a closure for `callable`. Gives a number that is 0 if it does not.
static ir_condition object_test(jit_builder *builder, jit_slot object, const zl_type *type, const zl_class *scope) {
    ir_graph *graph = builder->graph;
    const zl_symbol *name = first_class_of(type);
    if (!name)
        return ir_compare(JIT_FIELD(builder, jit_class_of(builder, object), zl_class, handlers, IR_IMMUTABLE), IR_EQUAL,
                          ir_pointer(graph, &zl_closure_handlers));
    const zl_class *known = ancestor_named(scope, name);
    if (known) return jit_instance_test(builder, object, ir_pointer(graph, known));
    // A class that is not loaded has no id; the context's own first word stands in, and matches no class.
    ir_node *class = jit_definition(builder, name->slot, JIT_MEMORY_CONTEXT);
    static const zl_class unloaded = {.id = UINT32_MAX};
    return jit_instance_test(
        builder, object,
        ir_select(graph, jit_compare(builder, class, IR_EQUAL, 0), ir_pointer(graph, &unloaded), class));
}

bool jit_require_type(jit_builder *builder, jit_slot slot, const zl_type *type, const zl_class *scope) {
    ir_graph *graph = builder->graph;
    jit_value *value = jit_at(builder, slot);
    uint32_t kinds = zl_type_is_declared(type) ? type->mask & ZL_TYPE_MIXED : ZL_TYPE_MIXED;
    bool may_be_object = value->kinds & ZL_TYPE_OBJECT & ~kinds;
    if (may_be_object && is_surely_accepted(value, type)) kinds |= ZL_TYPE_OBJECT;
    bool tests_class =
        may_be_object && !(kinds & ZL_TYPE_OBJECT) && (first_class_of(type) || type->mask & ZL_TYPE_CALLABLE);
    if (!(value->kinds & kinds) && !tests_class) return false;
    jit_expect(builder, slot, kinds | (tests_class ? ZL_TYPE_OBJECT : 0));
    if (!tests_class) return true;
    jit_word(builder, slot);
    ir_join join = {0};
    ir_join_if(graph, &join, jit_kind_test(builder, slot, kinds), jit_number(builder, 1), NULL);
    ir_condition is_accepted = object_test(builder, slot, type, scope);
    if (join.block)
        is_accepted =
            jit_compare(builder, ir_join_end(graph, &join, ir_test(graph, is_accepted), NULL), IR_NOT_EQUAL, 0);
    jit_require(builder, is_accepted);
    if (first_class_of(type)) value->declared = first_class_of(type);
    if (first_class_of(type) && !value->class) value->class = ancestor_named(scope, value->declared);
    return true;
}

jit_slot jit_widen_int(jit_builder *builder, jit_slot slot, const zl_type *type, jit_slot hand) {
    if (!jit_is(jit_at(builder, slot), ZL_TYPE_INT) || (type->mask & JIT_NUMBER) != ZL_TYPE_FLOAT) return slot;
    jit_value widened = jit_typed(builder, ZL_FLOAT, jit_float(builder, slot));
    if (jit_is_local(builder, slot)) slot = hand;
    jit_set(builder, slot, widened);
    return slot;
}

static void lower_instance_of(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot object = jit_read(builder, JIT_B);
    const zl_symbol *name =
        zl_kind_a(ip) == ZL_CONSTANT ? ((const zl_name *)jit_literal(builder, ip->a).pointer)->symbol : NULL;
    uint32_t seen = jit_seen(builder, JIT_B);
    if (!name && (zl_kind_a(ip) != ZL_NONE || !builder->at.frame->function->scope)) jit_give_up(builder);
    if (JIT_CHOOSE(builder, object, seen ? seen : JIT_KINDS, ZL_TYPE_OBJECT, ZL_TYPE_MIXED) != ZL_TYPE_OBJECT) {
        jit_decide(builder, ir_always(builder->graph, false));
        return;
    }
    const jit_value *value = jit_at(builder, object);
    const zl_class *class = name ? ancestor_named(value->class, name) : NULL;
    if (name && !class) class = ancestor_named(builder->at.frame->function->scope, name);
    if (!class && name && (jit_has(builder, JIT_MISSING) || jit_target_count(builder) != 1)) {
        jit_decide(builder, jit_compare(builder,
                                        JIT_HELPER(builder, jit_is_instance_of_named, jit_class_of(builder, object),
                                                   ir_pointer(builder->graph, name)),
                                        IR_NOT_EQUAL, 0));
        return;
    }
    if (!class) class = jit_class_operand(builder);
    uint32_t birth = value->birth;
    bool is_local = zl_kind_b(ip) == ZL_LOCAL && object >= JIT_HANDS;
    jit_edge *taken = jit_decide(builder, jit_instance_test(builder, object, ir_pointer(builder->graph, class)));
    jit_state *if_so = zl_kind_c(ip) == ZL_JUMP_IF_TRUE    ? (taken ? &taken->state : NULL)
                       : zl_kind_c(ip) == ZL_JUMP_IF_FALSE ? &builder->state
                                                           : NULL;
    if (if_so && is_local && if_so->slots[object].birth == birth)
        jit_learn_class(if_so, object, class, class->flags & ZL_FINAL);
}

// A value that lies in the context until the request ends.
static void produce_lasting(jit_builder *builder, ir_address address) {
    jit_open(builder, JIT_RESULT_HAND, address, IR_IMMUTABLE, jit_seen(builder, JIT_RESULT) & ZL_TYPE_MIXED);
    jit_expect(builder, JIT_RESULT_HAND, ZL_TYPE_MIXED);
    jit_value *value = jit_at(builder, JIT_RESULT_HAND);
    if (value->lender != JIT_OWNED) value->lender = JIT_LASTING;
    jit_deliver(builder);
}

static void lower_constant(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    const zl_global_name *names = jit_literal(builder, ip->a).pointer;
    bool falls_back = names->fallback.symbol && (jit_has(builder, JIT_GLOBAL_NAME) || !builder->at.site.count);
    if (falls_back) jit_require_definition(builder, (uint32_t)ip->d, NULL);
    const zl_symbol *symbol = falls_back ? names->fallback.symbol : names->name.symbol;
    const zl_native_constant *native = symbol->native;
    if (native && !native->compute && !native->deprecation && !native->library &&
        zl_kind_of(native->value) > ZL_UNDEFINED && zl_kind_of(native->value) <= ZL_FLOAT) {
        jit_produce(builder, jit_constant(builder, native->value));
        return;
    }
    ir_node *constant = jit_require_defined(builder, symbol->slot);
    jit_require(builder,
                jit_compare(builder, JIT_FIELD(builder, constant, zl_constant, flags, IR_IMMUTABLE), IR_EQUAL, 0));
    produce_lasting(builder, ir_at(constant, offsetof(zl_constant, value)));
}

static void lower_class_constant(jit_builder *builder, const zl_class *class, zl_string *name) {
    const zl_class_constant *constant = zl_table_find(&class->constants, name);
    if (!constant || constant->flags & ZL_DEPRECATED ||
        !zl_is_visible(constant->flags, constant->owner, builder->at.frame->function->scope))
        jit_give_up(builder);
    if (constant->value.thunk || constant->flags & ZL_ENUM_CASE) {
        produce_lasting(builder, ir_at(jit_require_defined(builder, constant->slot), 0));
    } else if (constant->owner->flags & ZL_CLASS_ENUM && !builder->at.site.count) {
        jit_give_up(builder); // Its first use checks the cases.
    } else {
        jit_produce(builder, jit_constant(builder, constant->value.value));
    }
}

static void lower_static_property(jit_builder *builder, const zl_class *class, zl_string *name) {
    const zl_class *scope = builder->at.frame->function->scope;
    const zl_property *property = zl_visible_static_property(class, name, scope);
    if (!property || (builder->at.ip->opcode != ZL_OP_FETCH_STATIC && !zl_may_set(property, scope)))
        jit_give_up(builder);
    jit_member member = {property, NULL, ir_at(jit_require_defined(builder, property->slot), 0), JIT_MEMORY_STATIC};
    jit_access_member(builder, &member, (jit_access)(builder->at.ip->opcode - ZL_OP_FETCH_STATIC));
}

static void lower_class_name(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    ir_node *class;
    if (zl_kind_a(ip) != ZL_NONE) {
        jit_slot object = jit_operand_slot(builder, JIT_A);
        JIT_CHOOSE(builder, object, jit_seen(builder, JIT_A), ZL_TYPE_OBJECT);
        class = jit_class_of(builder, object);
    } else {
        class = ip->a == ZL_REFERENCE_STATIC && builder->at.frame->function->scope
                    ? jit_called_class(builder)
                    : ir_pointer(builder->graph, jit_class_operand(builder));
    }
    jit_produce(builder, jit_name_of(builder, class));
}

jit_value jit_name_of(jit_builder *builder, ir_node *class) {
    if (ir_is_constant(class)) return jit_constant(builder, zl_string_value(((const zl_class *)class->constant)->name));
    return (jit_value){JIT_FIELD(builder, class, zl_class, name, IR_IMMUTABLE), jit_number(builder, ZL_STRING),
                       .kinds = ZL_TYPE_STRING};
}

void jit_lower_named(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (ip->opcode == ZL_OP_INSTANCE_OF) {
        lower_instance_of(builder);
        return;
    }
    if (jit_has(builder, JIT_MISSING)) builder->at.site.traits |= JIT_FALLS_BACK;
    if (ip->opcode == ZL_OP_CONSTANT || ip->opcode == ZL_OP_CLASS_NAME) {
        (ip->opcode == ZL_OP_CONSTANT ? lower_constant : lower_class_name)(builder);
        return;
    }
    zl_value name = zl_constant_b(ip);
    if (!zl_is(name, ZL_STRING) || builder->at.frame->function->flags & ZL_FUNCTION_THUNK) jit_give_up(builder);
    (ip->opcode == ZL_OP_CLASS_CONSTANT ? lower_class_constant
                                        : lower_static_property)(builder, jit_class_operand(builder), name.string);
}
