// Constant folding on the tree, with the same operators that run at run time.
#include "compile/emitter.h"
#include "value/convert.h"

#include <math.h>

enum { NOT_FOLDABLE = 1 };
// Folding a long chain of concatenations link by link would take quadratic space.
enum { FOLDED_STRING_LIMIT = 2048 };

static bool is_plain_number(zl_value value) {
    return value.tag == ZL_INT || (value.tag == ZL_FLOAT && !isnan(value.real));
}

// Converting it to a string or a bool depends on no setting and raises nothing.
static bool is_plain_text(zl_value value) {
    return zl_kind_of(value) <= ZL_INT || zl_is(value, ZL_STRING);
}

static bool has_plain_truth(zl_value value) {
    return value.tag != ZL_FLOAT || !isnan(value.real);
}

// Takes a computed value over and gives one that outlives the request's heap.
static zl_value settle(zl_compiler *compiler, zl_value value) {
    zl_value settled =
        zl_is(value, ZL_STRING)
            ? zl_string_value(zl_arena_string(compiler->arena, value.string->bytes, value.string->length))
            : zl_intern_value(compiler->cx, value);
    zl_release(compiler->cx, value);
    return settled;
}

static bool operates_quietly(zl_operator operation, zl_value left, zl_value right) {
    if (operation == ZL_CONCAT) {
        if (zl_is(left, ZL_STRING) && left.string->length > FOLDED_STRING_LIMIT) return false;
        return is_plain_text(left) && is_plain_text(right);
    }
    if (operation == ZL_ADD && zl_is(left, ZL_ARRAY)) return zl_is(right, ZL_ARRAY);
    if (!is_plain_number(left) || !is_plain_number(right)) return false;
    double second = right.tag == ZL_INT ? (double)right.integer : right.real;
    bool ints = left.tag == ZL_INT && right.tag == ZL_INT;
    switch (operation) {
    case ZL_DIVIDE: return second != 0;
    case ZL_MODULO: return ints && second != 0;
    case ZL_POWER: return second >= 0 || (left.tag == ZL_INT ? left.integer != 0 : left.real != 0);
    case ZL_SHIFT_LEFT:
    case ZL_SHIFT_RIGHT: return ints && second >= 0;
    default: return ints || operation <= ZL_MULTIPLY;
    }
}

static zl_value fold_operation(zl_compiler *compiler, zl_operator operation, zl_value left, zl_value right) {
    if (!operates_quietly(operation, left, right)) return zl_undefined();
    return settle(compiler, zl_operate(compiler->cx, operation, left, right));
}

static zl_value fold_comparison(zl_context *cx, zl_comparison comparison, zl_value left, zl_value right) {
    if (comparison == ZL_IDENTICAL || comparison == ZL_NOT_IDENTICAL) {
        return zl_bool(zl_identical(cx, left, right) == (comparison == ZL_IDENTICAL));
    }
    bool numbers = is_plain_number(left) && is_plain_number(right);
    if (!numbers && !(is_plain_text(left) && is_plain_text(right))) return zl_undefined();
    int order = zl_compare(cx, left, right);
    switch (comparison) {
    case ZL_EQUAL: return zl_bool(order == 0);
    case ZL_NOT_EQUAL: return zl_bool(order != 0);
    case ZL_LESS: return zl_bool(order < 0);
    case ZL_LESS_OR_EQUAL: return zl_bool(order <= 0);
    case ZL_GREATER: return zl_bool(order > 0);
    case ZL_GREATER_OR_EQUAL: return zl_bool(order >= 0);
    default: return zl_int(order);
    }
}

static zl_value value_of(zl_compiler *compiler, zl_node *node) {
    return zl_fold(compiler, node) ? node->value : zl_undefined();
}

static zl_value fold_constant(zl_compiler *compiler, const zl_node *name) {
    zl_string *fallback;
    zl_string *resolved = zl_resolve_name(compiler, ZL_SYMBOL_CONSTANT, name, &fallback);
    const zl_string *global = fallback ? fallback : resolved;
    if (zl_string_is_folded(global, "true")) return zl_bool(true);
    if (zl_string_is_folded(global, "false")) return zl_bool(false);
    if (zl_string_is_folded(global, "null")) return zl_null();
    if (zl_string_is(global, "__COMPILER_HALT_OFFSET__") && compiler->unit->halt_offset >= 0) {
        return zl_int(compiler->unit->halt_offset);
    }
    return fallback ? zl_undefined() : zl_builtin_constant_value(compiler->cx, resolved);
}

static bool names_own_class(zl_compiler *compiler, const zl_node *class) {
    if (class->kind != ZL_NODE_NAME || !compiler->class) return false;
    return zl_class_reference_of(class) == ZL_REFERENCE_SELF && zl_scope_is_known(compiler);
}

static zl_value fold_builtin_class_constant(zl_compiler *compiler, const zl_node *class, const zl_string *name) {
    if (class->kind != ZL_NODE_NAME || zl_class_reference_of(class) != ZL_REFERENCE_NAMED) return zl_undefined();
    zl_string *class_name = zl_resolve_class_name(compiler, class);
    if (!zl_symbol_for(compiler->cx, ZL_SYMBOL_CLASS, class_name)->native) return zl_undefined();
    return zl_builtin_constant_value(compiler->cx,
                                     zl_compile_format(compiler, "%s::%s", class_name->bytes, name->bytes));
}

static zl_value fold_class_constant(zl_compiler *compiler, zl_node *node) {
    if (!zl_node_is_string(node->child[1])) return zl_undefined();
    if (!names_own_class(compiler, node->child[0])) {
        return fold_builtin_class_constant(compiler, node->child[0], node->child[1]->value.string);
    }
    const zl_class_constant *constant =
        zl_table_find(&compiler->class->declaration->constants, node->child[1]->value.string);
    if (!constant || constant->flags & (ZL_DEPRECATED | ZL_ENUM_CASE)) return zl_undefined();
    return constant->value.value;
}

static zl_value fold_class_name(zl_compiler *compiler, const zl_node *class) {
    if (class->kind == ZL_NODE_LITERAL && !zl_node_is_string(class)) zl_compile_error(compiler, "Illegal class name");
    if (class->kind != ZL_NODE_NAME) return zl_node_is_string(class) ? class->value : zl_undefined();
    zl_class_reference reference = zl_class_reference_of(class);
    zl_check_class_reference(compiler, reference);
    if (reference == ZL_REFERENCE_NAMED) return zl_string_value(zl_resolve_class_name(compiler, class));
    if (reference == ZL_REFERENCE_STATIC || !compiler->class || !zl_scope_is_known(compiler)) return zl_undefined();
    const zl_class_declaration *declaration = compiler->class->declaration;
    return zl_string_value(reference == ZL_REFERENCE_SELF ? declaration->name.text : declaration->parent.text);
}

static zl_string *directory_of(zl_compiler *compiler) {
    const char *path = compiler->file->bytes;
    const char *slash = strrchr(path, '/');
    if (!slash) return NULL;
    while (slash > path && slash[-1] == '/')
        slash--;
    return zl_intern(compiler->cx, path, zl_max_size(1, (size_t)(slash - path)));
}

// The function that __FUNCTION__ means: constant expressions belong to what surrounds them.
static const zl_function *named_function(const zl_compiler *compiler) {
    const zl_emitter *emitter = compiler->emitter;
    while (emitter && emitter->function->flags & ZL_FUNCTION_THUNK)
        emitter = emitter->outer;
    if (!emitter || !emitter->function->name) return NULL;
    // Between the members of a class, the function around the class does not count.
    return compiler->class && emitter->class != compiler->class ? NULL : emitter->function;
}

static zl_value text_or_empty(zl_string *text) {
    return zl_string_value(text ? text : zl_empty_string());
}

static zl_value fold_magic_constant(zl_compiler *compiler, const zl_node *node) {
    const zl_function *function = named_function(compiler);
    const zl_class_declaration *class = compiler->class ? compiler->class->declaration : NULL;
    switch ((zl_magic_constant)node->flags) {
    case ZL_CONSTANT_LINE: return zl_int(node->line);
    case ZL_CONSTANT_FILE: return zl_string_value(compiler->file);
    case ZL_CONSTANT_DIR: {
        zl_string *directory = directory_of(compiler);
        return directory ? zl_string_value(directory) : zl_undefined();
    }
    case ZL_CONSTANT_NAMESPACE: return text_or_empty(compiler->namespace);
    case ZL_CONSTANT_FUNCTION: return text_or_empty(function ? function->name : NULL);
    case ZL_CONSTANT_METHOD:
        if (!function || !class || function->flags & ZL_FUNCTION_CLOSURE) {
            return text_or_empty(function ? function->name : NULL);
        }
        zl_string *prefix = zl_string_concat(compiler->cx, class->name.text, ZL_STR("::"));
        zl_value name = settle(compiler, zl_string_value(zl_string_concat(compiler->cx, prefix, function->name)));
        zl_string_release(compiler->cx, prefix);
        return name;
    case ZL_CONSTANT_TRAIT: return text_or_empty(class && class->flags & ZL_CLASS_TRAIT ? class->name.text : NULL);
    case ZL_CONSTANT_PROPERTY:
        if (function && function->flags & ZL_FUNCTION_CLOSURE) return text_or_empty(NULL);
        return text_or_empty(class ? compiler->class->property : NULL);
    default: return zl_scope_is_known(compiler) ? text_or_empty(class ? class->name.text : NULL) : zl_undefined();
    }
}

static bool is_quiet_key(zl_value key) {
    bool whole = key.tag == ZL_FLOAT && zl_float_fits_int(key.real) && key.real == trunc(key.real);
    return whole || key.tag == ZL_INT || zl_is(key, ZL_STRING) || zl_is_bool(key);
}

static bool elements_are_constant(zl_compiler *compiler, zl_node *node) {
    if (node->flags == ZL_ARRAY_LIST) zl_compile_error(compiler, "Cannot use list() as standalone expression");
    bool constant = true;
    for (uint32_t i = 0; i < node->count; i++) {
        zl_node *element = node->child[i];
        if (!element) {
            if (i > 0) compiler->line = node->child[i - 1]->line;
            zl_compile_error(compiler, "Cannot use empty array elements in arrays");
        }
        constant &= !(element->flags & ZL_NODE_BY_REFERENCE) && zl_fold(compiler, element->child[0]);
        if (element->kind == ZL_NODE_ELEMENT && element->child[1]) constant &= zl_fold(compiler, element->child[1]);
    }
    return constant;
}

static bool append_quietly(zl_context *cx, zl_array *array, zl_value value) {
    return array->next_index != INT64_MAX && zl_array_push(cx, array, value);
}

static bool add_constant_element(zl_compiler *compiler, zl_array *array, const zl_node *element) {
    zl_context *cx = compiler->cx;
    zl_value value = zl_intern_value(cx, element->child[0]->value);
    if (element->kind == ZL_NODE_SPREAD) {
        if (!zl_is(value, ZL_ARRAY)) {
            zl_compile_error(compiler, "Only arrays and Traversables can be unpacked, %s given", zl_value_name(value));
        }
        ZL_ARRAY_EACH (value.array, position) {
            zl_value key = zl_array_key_at(value.array, position);
            if (key.tag != ZL_INT) zl_array_set_key(cx, array, key, value.array->values[position]);
            if (key.tag == ZL_INT && !append_quietly(cx, array, value.array->values[position])) return false;
        }
        return true;
    }
    if (!element->child[1]) return append_quietly(cx, array, value);
    zl_value key = zl_intern_value(cx, element->child[1]->value);
    if (zl_is(key, ZL_ARRAY)) zl_compile_error(compiler, "Illegal offset type");
    if (!is_quiet_key(key)) return false;
    zl_array_set_key(cx, array, zl_to_key(cx, key), value);
    return true;
}

static zl_value fold_array(zl_compiler *compiler, zl_node *node) {
    if (!elements_are_constant(compiler, node)) return zl_undefined();
    zl_array *array = zl_array_new(compiler->cx, node->count);
    for (uint32_t i = 0; i < node->count; i++) {
        if (add_constant_element(compiler, array, node->child[i])) continue;
        zl_array_release(compiler->cx, array);
        return zl_undefined();
    }
    return settle(compiler, zl_array_value(array));
}

static zl_value fold_dimension(zl_compiler *compiler, zl_node *node) {
    if (!node->child[1] || !compiler->emitter->in_constant) return zl_undefined();
    zl_value base = value_of(compiler, node->child[0]);
    zl_value key = value_of(compiler, node->child[1]);
    if (zl_is(base, ZL_STRING) && key.tag == ZL_INT && (uint64_t)key.integer < base.string->length) {
        return zl_string_value(zl_byte_string(base.string->bytes[key.integer]));
    }
    if (!zl_is(base, ZL_ARRAY) || !is_quiet_key(key)) return zl_undefined();
    const zl_value *element = zl_array_find_key(base.array, zl_to_key(compiler->cx, key));
    return element ? *element : zl_undefined();
}

static zl_value fold_cast(zl_compiler *compiler, zl_kind kind, zl_value value) {
    zl_context *cx = compiler->cx;
    if (!has_plain_truth(value)) return zl_undefined();
    switch (kind) {
    case ZL_TRUE: return zl_bool(zl_to_bool(cx, value));
    case ZL_FLOAT: return zl_float(zl_to_float(cx, value));
    case ZL_ARRAY: return settle(compiler, zl_array_value(zl_to_array(cx, value)));
    case ZL_STRING: return fold_operation(compiler, ZL_CONCAT, value, zl_null());
    case ZL_INT:
        return value.tag != ZL_FLOAT || zl_float_fits_int(value.real) ? zl_int(zl_to_int(cx, value)) : zl_undefined();
    default: return zl_undefined();
    }
}

static zl_value fold_unary(zl_compiler *compiler, zl_node *node) {
    zl_value value = value_of(compiler, node->child[0]);
    if (!zl_is_defined(value)) return value;
    switch (node->kind) {
    case ZL_NODE_NOT: return has_plain_truth(value) ? zl_bool(!zl_to_bool(compiler->cx, value)) : zl_undefined();
    case ZL_NODE_BIT_NOT: return value.tag == ZL_INT ? zl_int(~value.integer) : zl_undefined();
    case ZL_NODE_CAST: return fold_cast(compiler, (zl_kind)node->flags, value);
    default: return fold_operation(compiler, ZL_MULTIPLY, value, zl_int(node->kind == ZL_NODE_MINUS ? -1 : 1));
    }
}

static zl_value fold_binary(zl_compiler *compiler, zl_node *node) {
    zl_context *cx = compiler->cx;
    zl_value left = value_of(compiler, node->child[0]);
    // As in PHP, a side that can never run is not compiled, so its errors go unseen.
    bool short_circuits = node->kind == ZL_NODE_AND || node->kind == ZL_NODE_OR;
    if (short_circuits && zl_is_defined(left) && has_plain_truth(left) &&
        zl_to_bool(cx, left) == (node->kind == ZL_NODE_OR)) {
        return zl_bool(node->kind == ZL_NODE_OR);
    }
    zl_value right = value_of(compiler, node->child[1]);
    if (!zl_is_defined(left) || !zl_is_defined(right)) return zl_undefined();
    if (node->kind == ZL_NODE_BINARY) return fold_operation(compiler, (zl_operator)node->flags, left, right);
    if (node->kind == ZL_NODE_COMPARE) return fold_comparison(cx, (zl_comparison)node->flags, left, right);
    if (node->kind == ZL_NODE_COALESCE) return zl_is(left, ZL_NULL) ? right : left;
    if (!has_plain_truth(left) || !has_plain_truth(right)) return zl_undefined();
    bool first = zl_to_bool(cx, left);
    bool second = zl_to_bool(cx, right);
    if (node->kind == ZL_NODE_XOR) return zl_bool(first != second);
    return zl_bool(node->kind == ZL_NODE_AND ? first && second : first || second);
}

static zl_value fold_conditional(zl_compiler *compiler, zl_node *node) {
    // Elsewhere the branch not taken must still be compiled, for its errors and its yields.
    if (!compiler->emitter->in_constant || node->child[0]->kind == ZL_NODE_CONDITIONAL) return zl_undefined();
    zl_value condition = value_of(compiler, node->child[0]);
    if (!zl_is_defined(condition) || !has_plain_truth(condition)) return zl_undefined();
    if (!zl_to_bool(compiler->cx, condition)) return value_of(compiler, node->child[2]);
    return node->child[1] ? value_of(compiler, node->child[1]) : condition;
}

static zl_value fold(zl_compiler *compiler, zl_node *node) {
    switch (node->kind) {
    case ZL_NODE_CONSTANT: return fold_constant(compiler, node->child[0]);
    case ZL_NODE_MAGIC_CONSTANT: return fold_magic_constant(compiler, node);
    case ZL_NODE_CLASS_CONSTANT: return fold_class_constant(compiler, node);
    case ZL_NODE_CLASS_NAME: return fold_class_name(compiler, node->child[0]);
    case ZL_NODE_ARRAY: return fold_array(compiler, node);
    case ZL_NODE_DIMENSION: return fold_dimension(compiler, node);
    case ZL_NODE_CONDITIONAL: return fold_conditional(compiler, node);
    case ZL_NODE_NOT:
    case ZL_NODE_BIT_NOT:
    case ZL_NODE_PLUS:
    case ZL_NODE_MINUS:
    case ZL_NODE_CAST: return fold_unary(compiler, node);
    case ZL_NODE_BINARY:
    case ZL_NODE_COMPARE:
    case ZL_NODE_AND:
    case ZL_NODE_OR:
    case ZL_NODE_XOR:
    case ZL_NODE_COALESCE: return fold_binary(compiler, node);
    default: return zl_undefined();
    }
}

bool zl_fold(zl_compiler *compiler, zl_node *node) {
    if (node->kind == ZL_NODE_LITERAL) return true;
    if (node->compiler_marks & NOT_FOLDABLE) return false;
    zl_check_nesting(compiler);
    zl_value value = fold(compiler, node);
    if (!zl_is_defined(value)) {
        node->compiler_marks |= NOT_FOLDABLE;
        return false;
    }
    node->kind = ZL_NODE_LITERAL;
    node->count = 0;
    node->value = value;
    return true;
}
