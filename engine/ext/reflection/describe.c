// The text that the Reflection classes give as their string form.
#include "ext/reflection/reflection.h"

static void add(zl_description *description, const char *text) {
    zl_buffer_add_text(description->cx, &description->buffer, text);
}

// Takes `text` over.
static void add_string(zl_description *description, zl_string *text) {
    zl_buffer_add_string(description->cx, &description->buffer, text);
    zl_string_release(description->cx, text);
}

void zl_describe_line(zl_description *description, const char *format, ...) {
    zl_buffer_format(description->cx, &description->buffer, "%*s", description->indentation, "");
    va_list arguments;
    va_start(arguments, format);
    add_string(description, zl_string_vformat(description->cx, format, arguments));
    va_end(arguments);
}

static void add_doc_comment(zl_description *description, const zl_origin *origin) {
    if (origin->doc_comment) zl_describe_line(description, "%s\n", origin->doc_comment->bytes);
}

static void add_type(zl_description *description, const zl_type *type, const char *suffix) {
    if (!zl_type_is_declared(type)) return;
    add_string(description, zl_type_to_string(description->cx, type, NULL));
    add(description, suffix);
}

static void add_literal(zl_description *description, zl_value value) {
    if (zl_buffer_add_scalar(description->cx, &description->buffer, value, SIZE_MAX) ||
        !zl_check_depth(description->cx))
        return;
    bool is_list = zl_array_is_list(value.array);
    const char *separator = "";
    add(description, "[");
    ZL_ARRAY_EACH (value.array, position) {
        add(description, separator);
        separator = ", ";
        if (!is_list) add_literal(description, zl_array_key_at(value.array, position));
        if (!is_list) add(description, " => ");
        add_literal(description, value.array->values[position]);
    }
    add(description, "]");
}

void zl_describe_value(zl_description *description, const zl_initializer *initializer) {
    if (!initializer->thunk) {
        add_literal(description, initializer->value);
    } else {
        add_string(description, initializer->source);
    }
}

void zl_describe_parameter(zl_description *description, const zl_function *function, uint32_t index) {
    const zl_parameter *parameter = &function->parameters[index];
    bool is_variadic = parameter->flags & ZL_PARAMETER_VARIADIC;
    zl_describe_line(description, "Parameter #%u [ <%s> ", index,
                     index < function->required_count ? "required" : "optional");
    if (!(parameter->flags & ZL_PARAMETER_HIDDEN_TYPE)) add_type(description, &parameter->type, " ");
    zl_buffer_format(description->cx, &description->buffer, "%s%s$%s",
                     parameter->flags & ZL_PARAMETER_BY_REFERENCE ? "&" : "", is_variadic ? "..." : "",
                     parameter->name->bytes);
    if (index >= function->required_count && !is_variadic) {
        add(description, " = ");
        if (zl_function_is_builtin(function)) {
            zl_print_builtin_default(description->cx, &description->buffer, zl_parameter_default(function, index));
        } else if (parameter->default_value.constant_name && !parameter->default_value.thunk) {
            add_string(description, parameter->default_value.constant_name);
        } else {
            zl_describe_value(description, &parameter->default_value);
        }
    }
    add(description, " ]");
}

static void add_lineage(zl_description *description, const zl_function *method, const zl_class *class) {
    zl_context *cx = description->cx;
    const zl_class *scope = method->scope;
    const zl_function *replaced =
        scope && scope->parent ? zl_table_find_folded(cx, &scope->parent->methods, method->name) : NULL;
    if (class && scope && scope != class) {
        zl_buffer_format(cx, &description->buffer, ", inherits %s", scope->name->bytes);
    } else if (class && replaced && !(replaced->flags & ZL_PRIVATE)) {
        zl_buffer_format(cx, &description->buffer, ", overwrites %s", replaced->scope->name->bytes);
    }
    if (method->prototype)
        zl_buffer_format(cx, &description->buffer, ", prototype %s", method->prototype->scope->name->bytes);
    if (scope && zl_string_is_folded(method->name, "__construct")) add(description, ", ctor");
}

static void add_function_heading(zl_description *description, const zl_function *function, const zl_class *class,
                                 bool is_closure) {
    uint32_t flags = function->flags;
    zl_describe_line(description, "%s [ <%s%s",
                     is_closure        ? "Closure"
                     : function->scope ? "Method"
                                       : "Function",
                     function->origin.file ? "user" : "internal", flags & ZL_DEPRECATED ? ", deprecated" : "");
    if (function->origin.extension)
        zl_buffer_format(description->cx, &description->buffer, ":%s", function->origin.extension);
    add_lineage(description, function, class);
    zl_buffer_format(description->cx, &description->buffer, "> %s%s%s%s %s%s ] {\n",
                     flags & ZL_ABSTRACT ? "abstract " : "", flags & ZL_FINAL ? "final " : "",
                     flags & ZL_STATIC ? "static " : "",
                     !function->scope       ? "function"
                     : flags & ZL_PRIVATE   ? "private method"
                     : flags & ZL_PROTECTED ? "protected method"
                                            : "public method",
                     flags & ZL_FUNCTION_RETURNS_REFERENCE ? "&" : "", function->name->bytes);
}

static void add_bound_variables(zl_description *description, const zl_function *function, zl_object *closure) {
    zl_array *variables = zl_static_variables(description->cx, function, closure);
    if (variables && variables->count) {
        add(description, "\n");
        zl_describe_line(description, "- Bound Variables [%u] {\n", variables->count);
        uint32_t number = 0;
        ZL_ARRAY_EACH (variables, position) {
            zl_describe_line(description, "    Variable #%u [ $%s ]\n", number++,
                             zl_array_key_at(variables, position).string->bytes);
        }
        zl_describe_line(description, "}\n");
    }
    zl_array_release(description->cx, variables);
}

static void add_parameters(zl_description *description, const zl_function *function) {
    uint32_t count = function->parameter_count + !!(function->flags & ZL_FUNCTION_VARIADIC);
    if (count == 0 && function->origin.file && !zl_type_is_declared(&function->return_type) &&
        !function->hooked_property)
        return;
    add(description, "\n");
    zl_describe_line(description, "- Parameters [%u] {\n", count);
    description->indentation += 2;
    for (uint32_t i = 0; i < count; i++) {
        zl_describe_parameter(description, function, i);
        add(description, "\n");
    }
    description->indentation -= 2;
    zl_describe_line(description, "}\n");
}

void zl_describe_function(zl_description *description, const zl_function *function, const zl_class *class,
                          zl_object *closure) {
    const zl_origin *origin = &function->origin;
    bool is_closure = closure && zl_closure_function(description->cx, closure) == function;
    add_doc_comment(description, origin);
    add_function_heading(description, function, class, is_closure);
    description->indentation += 2;
    if (origin->file)
        zl_describe_line(description, "@@ %s %u - %u\n", origin->file->bytes, origin->line, origin->end_line);
    if (is_closure && function->body) add_bound_variables(description, function, closure);
    add_parameters(description, function);
    if (zl_type_is_declared(&function->return_type)) {
        zl_describe_line(description, "- %s [ ",
                         function->flags & ZL_FUNCTION_TENTATIVE_RETURN ? "Tentative return" : "Return");
        add_type(description, &function->return_type, " ]\n");
    }
    description->indentation -= 2;
    zl_describe_line(description, "}\n");
}

void zl_describe_property(zl_description *description, const zl_property *property, const zl_string *name) {
    static const uint32_t order[] = {ZL_ABSTRACT, ZL_FINAL,    ZL_VISIBILITY, ZL_SET_VISIBILITY,
                                     ZL_STATIC,   ZL_READONLY, ZL_VIRTUAL};
    if (!property) {
        zl_describe_line(description, "Property [ <dynamic> public $%s ]\n", name->bytes);
        return;
    }
    add_doc_comment(description, &property->origin);
    zl_describe_line(description, "Property [ ");
    for (size_t i = 0; i < ZL_COUNT_OF(order); i++) {
        uint32_t flag = property->flags & order[i];
        if (flag)
            zl_buffer_format(description->cx, &description->buffer, "%s ",
                             flag == ZL_VIRTUAL ? "virtual" : zl_modifier_name(flag));
    }
    add_type(description, &property->type, " ");
    zl_buffer_format(description->cx, &description->buffer, "$%s", name->bytes);
    if (zl_property_has_default(property)) {
        add(description, " = ");
        bool is_written = zl_initializer_is_present(&property->default_value);
        zl_describe_value(description, is_written ? &property->default_value : &(zl_initializer){zl_null()});
    }
    if (zl_property_has_hooks(property)) add(description, " {");
    for (zl_hook_kind kind = 0; kind < ZL_HOOK_COUNT; kind++) {
        if (!property->hooks[kind]) continue;
        add(description, property->hooks[kind]->flags & ZL_FINAL ? " final" : "");
        add(description, kind == ZL_HOOK_GET ? " get;" : " set;");
    }
    add(description, zl_property_has_hooks(property) ? " } ]\n" : " ]\n");
}

static void add_constant_value(zl_description *description, const zl_string *name, zl_value value) {
    zl_buffer_format(description->cx, &description->buffer, " %s ] { ", name->bytes);
    if (zl_accepts(ZL_TYPE_ARRAY | ZL_TYPE_OBJECT, value)) {
        add(description, zl_is(value, ZL_ARRAY) ? "Array" : "Object");
    } else if (zl_is(value, ZL_FLOAT)) {
        zl_buffer_add_float(description->cx, &description->buffer, value.real, description->cx->settings.precision);
    } else {
        add_string(description, zl_to_string(description->cx, value));
    }
    add(description, " }\n");
}

void zl_describe_class_constant(zl_description *description, const zl_class_constant *constant) {
    zl_value value = description->cx->exception ? zl_undefined() : zl_class_constant_value(description->cx, constant);
    if (!zl_is_defined(value)) return;
    add_doc_comment(description, &constant->origin);
    zl_describe_line(description, "Constant [ %s%s %s", constant->flags & ZL_FINAL ? "final " : "",
                     zl_visibility_name(constant->flags),
                     zl_type_is_declared(&constant->type) ? "" : zl_type_name(value));
    add_type(description, &constant->type, "");
    add_constant_value(description, constant->name, value);
}

void zl_describe_constant(zl_description *description, const zl_constant *constant) {
    bool is_deprecated = constant->flags & ZL_DEPRECATED;
    const char *flags = constant->native ? is_deprecated ? "<persistent, deprecated> " : "<persistent> "
                        : is_deprecated  ? "<deprecated> "
                                         : "";
    zl_describe_line(description, "Constant [ %s%s", flags, zl_type_name(constant->value));
    add_constant_value(description, constant->name, constant->value);
}

static void add_class_heading(zl_description *description, const zl_class *class, bool is_object) {
    zl_context *cx = description->cx;
    uint32_t flags = class->flags;
    const char *kind = zl_class_kind_name(flags);
    const char *extension = class->declaration->origin.extension;
    bool iterates =
        flags & ZL_CLASS_HAS_HOOKS ||
        (!(flags & ZL_CLASS_INTERFACE) && (class->magic[ZL_MAGIC_GET_ITERATOR] || class->magic[ZL_MAGIC_CURRENT]));
    zl_describe_line(description, "%c%s [ <%s%s> %s", is_object ? 'O' : zl_upper(kind[0]),
                     is_object ? "bject of class" : kind + 1, extension ? "internal:" : "user", extension ?: "",
                     iterates ? "<iterateable> " : "");
    zl_buffer_format(cx, &description->buffer, "%s%s%s%s %s", flags & ZL_ABSTRACT ? "abstract " : "",
                     flags & ZL_FINAL && !(flags & ZL_CLASS_ENUM) ? "final " : "",
                     flags & ZL_READONLY ? "readonly " : "", kind, class->name->bytes);
    if (class->declaration->backing_kind)
        add(description, class->declaration->backing_kind == ZL_INT ? ": int" : ": string");
    if (class->parent) zl_buffer_format(cx, &description->buffer, " extends %s", class->parent->name->bytes);
    for (uint32_t i = 0; i < class->interface_count; i++) {
        add(description, i ? ", " : flags & ZL_CLASS_INTERFACE ? " extends " : " implements ");
        add(description, class->interfaces[i]->name->bytes);
    }
    add(description, " ] {\n");
}

// The count that heads a section is known only once its members have been written.
typedef struct section {
    zl_description body;
    uint32_t count;
} section;

static section open_section(const zl_description *description) {
    return (section){{description->cx, .indentation = description->indentation + 2}};
}

static void close_section(zl_description *description, section *section, const char *title) {
    add(description, "\n");
    zl_describe_line(description, "- %s [%u] {\n", title, section->count);
    add_string(description, zl_description_finish(&section->body));
    zl_describe_line(description, "}\n");
}

static void add_case(zl_description *description, const zl_class_constant *constant) {
    zl_value value = description->cx->exception ? zl_undefined() : zl_class_constant_value(description->cx, constant);
    add_doc_comment(description, &constant->origin);
    zl_describe_line(description, "Case %s", constant->name->bytes);
    if (zl_is_defined(value) && constant->owner->declaration->backing_kind) {
        add(description, " = ");
        add_string(description, zl_to_string(description->cx, value.object->slots[1]));
    }
    add(description, "\n");
}

static void add_constants(zl_description *description, const zl_class *class, uint32_t case_flag) {
    section section = open_section(description);
    ZL_TABLE_EACH (&class->constants, entry) {
        const zl_class_constant *constant = entry->item;
        if ((constant->flags & ZL_ENUM_CASE) != case_flag) continue;
        section.count++;
        (case_flag ? add_case : zl_describe_class_constant)(&section.body, constant);
    }
    if (section.count || !case_flag) close_section(description, &section, case_flag ? "Enum cases" : "Constants");
}

static void add_properties(zl_description *description, const zl_class *class, uint32_t static_flag) {
    section section = open_section(description);
    ZL_TABLE_EACH (&class->properties, entry) {
        const zl_property *property = entry->item;
        if ((property->flags & ZL_STATIC) != static_flag || !zl_is_member_of(property->flags, property->owner, class))
            continue;
        section.count++;
        zl_describe_property(&section.body, property, property->name);
    }
    close_section(description, &section, static_flag ? "Static properties" : "Properties");
}

static void add_dynamic_properties(zl_description *description, zl_object *object) {
    section section = open_section(description);
    zl_array *properties = zl_reflected_properties(description->cx, object);
    ZL_ARRAY_EACH (properties, position) {
        zl_value key = zl_array_key_at(properties, position);
        if (!zl_is(key, ZL_STRING) || !key.string->bytes[0] || zl_table_find(&object->class->properties, key.string))
            continue;
        section.count++;
        zl_describe_property(&section.body, NULL, key.string);
    }
    zl_array_release(description->cx, properties);
    close_section(description, &section, "Dynamic properties");
}

static void add_methods(zl_description *description, const zl_class *class, uint32_t static_flag) {
    section section = open_section(description);
    ZL_TABLE_EACH (&class->methods, entry) {
        const zl_function *method = entry->item;
        if ((method->flags & ZL_STATIC) != static_flag || !zl_is_member_of(method->flags, method->scope, class))
            continue;
        if (section.count++) add(&section.body, "\n");
        zl_describe_function(&section.body, method, class, NULL);
    }
    close_section(description, &section, static_flag ? "Static methods" : "Methods");
}

void zl_describe_class(zl_description *description, const zl_class *class, zl_object *object) {
    const zl_origin *origin = &class->declaration->origin;
    add_doc_comment(description, origin);
    add_class_heading(description, class, object);
    description->indentation += 2;
    if (origin->file)
        zl_describe_line(description, "@@ %s %u-%u\n", origin->file->bytes, origin->line, origin->end_line);
    add_constants(description, class, ZL_ENUM_CASE);
    add_constants(description, class, 0);
    add_properties(description, class, ZL_STATIC);
    add_methods(description, class, ZL_STATIC);
    add_properties(description, class, 0);
    if (object) add_dynamic_properties(description, object);
    add_methods(description, class, 0);
    description->indentation -= 2;
    zl_describe_line(description, "}\n");
}
