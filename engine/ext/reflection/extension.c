// ReflectionExtension and ReflectionZendExtension.
#include "ext/reflection/reflection.h"

#include "code/catalog.h"
#include "ext/standard/info.h"
#include "request/ini.h"
#include "zlife.h"

static void bind_extension(zl_context *cx, zl_object *object, const char *name) {
    zl_string *text = zl_string_from_c(cx, name);
    zl_reflector_set(cx, object, (zl_reflector){name}, text, NULL);
    zl_string_release(cx, text);
}

zl_object *zl_reflect_extension(zl_context *cx, const char *name) {
    if (!name) return NULL;
    zl_object *object = zl_reflector_new(cx, ZL_CLASS(cx, ReflectionExtension), (zl_reflector){0}, NULL, NULL);
    bind_extension(cx, object, name);
    return object;
}

static const char *name_of(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self) ?: "";
}

typedef void visit_builtin(zl_context *cx, const void *item, void *data);

// Every kind of descriptor has its extension's name, at `offset`.
static void each_builtin(zl_context *cx, zl_object *self, const zl_native_list *list, size_t offset,
                         visit_builtin *visit, void *data) {
    const char *extension = name_of(cx, self);
    for (uint32_t i = 0; i < list->count; i++) {
        const char *item = list->entries[i].item;
        if (strcmp(*(const char *const *)(item + offset), extension) == 0) visit(cx, item, data);
    }
}

static zl_array *collect(zl_context *cx, zl_object *self, const zl_native_list *list, size_t offset,
                         visit_builtin *visit) {
    zl_array *result = zl_array_new(cx, 0);
    each_builtin(cx, self, list, offset, visit, result);
    return result;
}

static void add_function(zl_context *cx, const void *item, void *functions) {
    zl_string *name = zl_string_from_c(cx, ((const zl_native_function *)item)->name);
    const zl_function *function = zl_find_function(cx, name);
    if (function) zl_array_set(cx, functions, function->name, zl_object_value(zl_reflect_function(cx, function, NULL)));
    zl_string_release(cx, name);
}

static void add_constant(zl_context *cx, const void *item, void *constants) {
    zl_string *name = zl_string_from_c(cx, ((const zl_native_constant *)item)->name);
    const zl_constant *constant = zl_find_constant(cx, name);
    if (constant) zl_array_set(cx, constants, name, zl_retain(constant->value));
    zl_string_release(cx, name);
}

static void add_setting(zl_context *cx, const void *item, void *settings) {
    zl_string *name = zl_string_from_c(cx, ((const zl_native_ini *)item)->name);
    zl_string *value = zl_ini_string(cx, item);
    zl_array_set(cx, settings, name, value ? zl_retain(zl_string_value(value)) : zl_null());
    zl_string_release(cx, name);
}

static void add_class(zl_context *cx, const void *item, void *classes) {
    const zl_class *class = zl_builtin_class(cx, item);
    zl_array_set(cx, classes, class->name, zl_object_value(zl_reflect_class(cx, class)));
}

static void add_class_name(zl_context *cx, const void *item, void *names) {
    zl_array_push(cx, names, zl_string_value(zl_string_from_c(cx, ((const zl_native_class *)item)->name)));
}

//@ public string ReflectionExtension::$name

//@ function ReflectionExtension::__construct(string $name)
static void extension_construct(zl_context *cx, zl_object *self, zl_string *name) {
    const char *const *extension = zl_catalog_of(cx)->extensions;
    while (*extension && !zl_string_is_folded(name, *extension)) {
        extension++;
    }
    if (*extension) {
        bind_extension(cx, self, *extension);
    } else {
        zl_reflection_throw(cx, 0, "Extension \"%s\" does not exist", name->bytes);
    }
}

//@ function ReflectionExtension::getName(): ~string
static zl_string *extension_get_name(zl_context *cx, zl_object *self) {
    return zl_string_from_c(cx, name_of(cx, self));
}

//@ function ReflectionExtension::getVersion(): ~?string
static zl_string *extension_get_version(zl_context *cx, zl_object *self) {
    const char *name = zl_subject(cx, self);
    return name ? zl_string_from_c(cx, zl_extension_version(cx, name)) : NULL;
}

//@ function ReflectionExtension::getFunctions(): ~array
static zl_array *extension_get_functions(zl_context *cx, zl_object *self) {
    return collect(cx, self, &zl_catalog_of(cx)->symbols[ZL_SYMBOL_FUNCTION], offsetof(zl_native_function, extension),
                   add_function);
}

//@ function ReflectionExtension::getConstants(): ~array
static zl_array *extension_get_constants(zl_context *cx, zl_object *self) {
    return collect(cx, self, &zl_catalog_of(cx)->symbols[ZL_SYMBOL_CONSTANT], offsetof(zl_native_constant, extension),
                   add_constant);
}

//@ function ReflectionExtension::getINIEntries(): ~array
static zl_array *extension_get_ini_entries(zl_context *cx, zl_object *self) {
    return collect(cx, self, &zl_catalog_of(cx)->settings, offsetof(zl_native_ini, extension), add_setting);
}

//@ function ReflectionExtension::getClasses(): ~array
static zl_array *extension_get_classes(zl_context *cx, zl_object *self) {
    return collect(cx, self, &zl_catalog_of(cx)->symbols[ZL_SYMBOL_CLASS], offsetof(zl_native_class, extension),
                   add_class);
}

//@ function ReflectionExtension::getClassNames(): ~array
static zl_array *extension_get_class_names(zl_context *cx, zl_object *self) {
    return collect(cx, self, &zl_catalog_of(cx)->symbols[ZL_SYMBOL_CLASS], offsetof(zl_native_class, extension),
                   add_class_name);
}

// Every extension is part of one engine, so none has to be loaded before another.
//@ function ReflectionExtension::getDependencies(): ~array
static zl_array *extension_get_dependencies(zl_context *cx, zl_object *self) {
    const char *name = zl_subject(cx, self);
    if (!name) return NULL;
    const zl_module *module = zl_catalog_module(zl_catalog_of(cx), name);
    zl_array *dependencies = zl_array_new_map(cx, 0);
    for (size_t i = 0; module && module->requires[i]; i++) {
        zl_string *required = zl_string_from_c(cx, module->requires[i]);
        zl_array_set(cx, dependencies, required, zl_string_value(ZL_STR("Required")));
        zl_string_release(cx, required);
    }
    return dependencies;
}

//@ function ReflectionExtension::info(): ~void
static void extension_info(zl_context *cx, zl_object *self) {
    const char *name = zl_subject(cx, self);
    if (name) zl_print_extension_info(cx, name);
}

//@ function ReflectionExtension::isPersistent(): ~bool
static bool extension_is_persistent(zl_context *cx, zl_object *self) {
    return zl_subject(cx, self);
}

//@ function ReflectionExtension::isTemporary(): ~bool
static bool extension_is_temporary(zl_context *cx, zl_object *self) {
    return !zl_subject(cx, self);
}

static void describe_setting(zl_context *cx, const void *item, void *description) {
    static const char *const access[] = {"",       "USER",        "PERDIR",        "USER,PERDIR",
                                         "SYSTEM", "USER,SYSTEM", "PERDIR,SYSTEM", "ALL"};
    const zl_native_ini *setting = item;
    const zl_string *original = zl_ini_default(cx, setting);
    zl_describe_line(description, "Entry [ %s <%s> ]\n", setting->name, access[setting->access & ZL_INI_ALL]);
    zl_describe_line(description, "  Current = '%s'\n", zl_ini_text(cx, setting));
    if (zl_ini_string(cx, setting) != original)
        zl_describe_line(description, "  Default = '%s'\n", original ? original->bytes : "");
    zl_describe_line(description, "}\n");
}

// Takes the members over: constants' values by name, or Reflection objects.
static void describe_members(zl_description *description, const char *title, zl_array *members, zl_symbol_kind kind) {
    zl_buffer *buffer = &description->buffer;
    if (members->count)
        zl_buffer_format(description->cx, buffer, kind == ZL_SYMBOL_FUNCTION ? "\n  - %s {\n" : "\n  - %s [%u] {\n",
                         title, members->count);
    ZL_ARRAY_EACH (members, position) {
        zl_string *name = zl_array_key_at(members, position).string;
        if (kind == ZL_SYMBOL_CONSTANT) zl_describe_constant(description, zl_find_constant(description->cx, name));
        if (kind == ZL_SYMBOL_FUNCTION)
            zl_describe_function(description, zl_find_function(description->cx, name), NULL, NULL);
        if (kind != ZL_SYMBOL_CLASS) continue;
        if (position) zl_buffer_add_byte(description->cx, buffer, '\n');
        zl_describe_class(description, zl_find_class(description->cx, name), NULL);
    }
    if (members->count) zl_buffer_add_text(description->cx, buffer, "  }\n");
    zl_array_release(description->cx, members);
}

//@ function ReflectionExtension::__toString(): string
static zl_string *extension_to_string(zl_context *cx, zl_object *self) {
    const char *name = zl_subject(cx, self);
    if (!name) return NULL;
    uint32_t number = 0;
    while (strcmp(zl_catalog_of(cx)->extensions[number], name) != 0) {
        number++;
    }
    zl_description description = {cx, .indentation = 4};
    zl_buffer_format(cx, &description.buffer, "Extension [ <persistent> extension #%u %s version %s ] {\n", number,
                     name, zl_extension_version(cx, name));
    zl_description settings = {cx, .indentation = 4};
    each_builtin(cx, self, &zl_catalog_of(cx)->settings, offsetof(zl_native_ini, extension), describe_setting,
                 &settings);
    zl_string *text = zl_description_finish(&settings);
    if (text->length) zl_buffer_format(cx, &description.buffer, "\n  - INI {\n%s  }\n", text->bytes);
    zl_string_release(cx, text);
    describe_members(&description, "Constants", extension_get_constants(cx, self), ZL_SYMBOL_CONSTANT);
    describe_members(&description, "Functions", extension_get_functions(cx, self), ZL_SYMBOL_FUNCTION);
    describe_members(&description, "Classes", extension_get_classes(cx, self), ZL_SYMBOL_CLASS);
    zl_buffer_add_text(cx, &description.buffer, "}\n");
    return zl_description_finish(&description);
}

//@ public string ReflectionZendExtension::$name

// This engine loads no Zend extensions.
//@ function ReflectionZendExtension::__construct(string $name)
static void zend_extension_construct(zl_context *cx, zl_object *self, zl_string *name) {
    zl_reflection_throw(cx, 0, "Zend Extension \"%s\" does not exist", name->bytes);
}

//@ function ReflectionZendExtension::__toString(): string
//@ function ReflectionZendExtension::getName(): ~string
//@ function ReflectionZendExtension::getVersion(): ~string
//@ function ReflectionZendExtension::getAuthor(): ~string
//@ function ReflectionZendExtension::getURL(): ~string
//@ function ReflectionZendExtension::getCopyright(): ~string
static zl_string *zend_extension_detail(zl_context *cx, zl_object *self) {
    zl_subject(cx, self);
    return NULL;
}
