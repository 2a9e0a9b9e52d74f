// Reading and changing the facts about an archive's entries, by index or by name.
#include "ext/zip/archive.h"

// A negative index is a failure that has been dealt with.
static zip_t *handle_for(zl_context *cx, zl_object *self, int64_t index) {
    zip_t *handle = zl_zip_handle(cx, self);
    return index >= 0 ? handle : NULL;
}

//@ function ZipArchive::locateName(path $name, int $flags = 0): ~int|false
static zl_value entry_locate(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    int64_t index = name->length > 0 ? zl_zip_locate(cx, self, name, flags) : -1;
    return index < 0 ? zl_bool(false) : zl_int(index);
}

//@ function ZipArchive::getNameIndex(int $index, int $flags = 0): ~string|false
static zl_string *entry_get_name(zl_context *cx, zl_object *self, int64_t index, int64_t flags) {
    zip_t *handle = zl_zip_handle(cx, self);
    const char *name = handle ? zip_get_name(handle, (zip_uint64_t)index, (zip_flags_t)flags) : NULL;
    return name ? zl_string_from_c(cx, name) : NULL;
}

//@ function ZipArchive::statIndex(int $index, int $flags = 0): ~array|false
static zl_array *entry_stat(zl_context *cx, zl_object *self, int64_t index, int64_t flags) {
    zip_t *handle = handle_for(cx, self, index);
    zip_stat_t status;
    if (!handle || zip_stat_index(handle, (zip_uint64_t)index, (zip_flags_t)flags, &status) != 0) return NULL;
    zl_array *result = zl_array_new_map(cx, 8);
    zl_array_set(cx, result, ZL_STR("name"), zl_string_value(zl_string_from_c(cx, status.name)));
    zl_array_set(cx, result, ZL_STR("index"), zl_int((int64_t)status.index));
    zl_array_set(cx, result, ZL_STR("crc"), zl_int((int64_t)status.crc));
    zl_array_set(cx, result, ZL_STR("size"), zl_int((int64_t)status.size));
    zl_array_set(cx, result, ZL_STR("mtime"), zl_int((int64_t)status.mtime));
    zl_array_set(cx, result, ZL_STR("comp_size"), zl_int((int64_t)status.comp_size));
    zl_array_set(cx, result, ZL_STR("comp_method"), zl_int((int64_t)status.comp_method));
    zl_array_set(cx, result, ZL_STR("encryption_method"), zl_int((int64_t)status.encryption_method));
    return result;
}

//@ function ZipArchive::statName(path $name, int $flags = 0): ~array|false
static zl_array *entry_stat_by_name(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    return entry_stat(cx, self, zl_zip_locate(cx, self, name, flags), flags);
}

//@ function ZipArchive::renameIndex(int $index, string $new_name): ~bool
static bool entry_rename(zl_context *cx, zl_object *self, int64_t index, zl_string *new_name) {
    zip_t *handle = zl_zip_check_name(cx, new_name, 2) ? handle_for(cx, self, index) : NULL;
    return handle && zip_file_rename(handle, (zip_uint64_t)index, new_name->bytes, 0) == 0;
}

//@ function ZipArchive::renameName(string $name, string $new_name): ~bool
static bool entry_rename_by_name(zl_context *cx, zl_object *self, zl_string *name, zl_string *new_name) {
    return entry_rename(cx, self, zl_zip_locate(cx, self, name, 0), new_name);
}

//@ function ZipArchive::deleteIndex(int $index): ~bool
static bool entry_delete(zl_context *cx, zl_object *self, int64_t index) {
    zip_t *handle = handle_for(cx, self, index);
    return handle && zip_delete(handle, (zip_uint64_t)index) == 0;
}

//@ function ZipArchive::deleteName(string $name): ~bool
static bool entry_delete_by_name(zl_context *cx, zl_object *self, zl_string *name) {
    return entry_delete(cx, self, name->length > 0 ? zl_zip_locate(cx, self, name, 0) : -1);
}

//@ function ZipArchive::unchangeIndex(int $index): ~bool
static bool entry_unchange(zl_context *cx, zl_object *self, int64_t index) {
    zip_t *handle = handle_for(cx, self, index);
    return handle && zip_unchange(handle, (zip_uint64_t)index) == 0;
}

//@ function ZipArchive::unchangeName(string $name): ~bool
static bool entry_unchange_by_name(zl_context *cx, zl_object *self, zl_string *name) {
    return entry_unchange(cx, self, name->length > 0 ? zl_zip_locate(cx, self, name, 0) : -1);
}

//@ function ZipArchive::setCommentIndex(int $index, string $comment): ~bool
static bool entry_set_comment(zl_context *cx, zl_object *self, int64_t index, zl_string *comment) {
    if (comment->length > UINT16_MAX && !cx->exception)
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be less than %d bytes", UINT16_MAX);
    zip_t *handle = handle_for(cx, self, index);
    return handle &&
           zip_file_set_comment(handle, (zip_uint64_t)index, comment->bytes, (zip_uint16_t)comment->length, 0) == 0;
}

//@ function ZipArchive::setCommentName(string $name, string $comment): ~bool
static bool entry_set_comment_by_name(zl_context *cx, zl_object *self, zl_string *name, zl_string *comment) {
    return entry_set_comment(cx, self, zl_zip_locate(cx, self, name, 0), comment);
}

//@ function ZipArchive::getCommentIndex(int $index, int $flags = 0): ~string|false
static zl_string *entry_get_comment(zl_context *cx, zl_object *self, int64_t index, int64_t flags) {
    zip_t *handle = handle_for(cx, self, index);
    zip_uint32_t length = 0;
    const char *comment =
        handle ? zip_file_get_comment(handle, (zip_uint64_t)index, &length, (zip_flags_t)flags) : NULL;
    return comment ? zl_string_new(cx, comment, length) : NULL;
}

//@ function ZipArchive::getCommentName(string $name, int $flags = 0): ~string|false
static zl_string *entry_get_comment_by_name(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    return entry_get_comment(cx, self, zl_zip_locate(cx, self, name, 0), flags);
}

//@ function ZipArchive::setMtimeIndex(int $index, int $timestamp, int $flags = 0): ~bool
static bool entry_set_time(zl_context *cx, zl_object *self, int64_t index, int64_t time, int64_t flags) {
    zip_t *handle = handle_for(cx, self, index);
    return handle && zip_file_set_mtime(handle, (zip_uint64_t)index, time, (zip_flags_t)flags) == 0;
}

//@ function ZipArchive::setMtimeName(string $name, int $timestamp, int $flags = 0): ~bool
static bool entry_set_time_by_name(zl_context *cx, zl_object *self, zl_string *name, int64_t time, int64_t flags) {
    return entry_set_time(cx, self, zl_zip_locate(cx, self, name, 0), time, flags);
}

//@ function ZipArchive::setExternalAttributesIndex(int $index, int $opsys, int $attr, int $flags = 0): ~bool
static bool entry_set_attributes(zl_context *cx, zl_object *self, int64_t index, int64_t system, int64_t attributes,
                                 int64_t flags) {
    zip_t *handle = handle_for(cx, self, index);
    return handle && zip_file_set_external_attributes(handle, (zip_uint64_t)index, (zip_flags_t)flags,
                                                      (zip_uint8_t)system, (zip_uint32_t)attributes) == 0;
}

//@ function ZipArchive::setExternalAttributesName(string $name, int $opsys, int $attr, int $flags = 0): ~bool
static bool entry_set_attributes_by_name(zl_context *cx, zl_object *self, zl_string *name, int64_t system,
                                         int64_t attributes, int64_t flags) {
    return entry_set_attributes(cx, self, zl_zip_locate(cx, self, name, 0), system, attributes, flags);
}

//@ function ZipArchive::getExternalAttributesIndex(int $index, &$opsys, &$attr, int $flags = 0): ~bool
static bool entry_get_attributes(zl_context *cx, zl_object *self, int64_t index, zl_reference *system,
                                 zl_reference *attributes, int64_t flags) {
    zip_t *handle = handle_for(cx, self, index);
    zip_uint8_t made_on;
    zip_uint32_t bits;
    return handle &&
           zip_file_get_external_attributes(handle, (zip_uint64_t)index, (zip_flags_t)flags, &made_on, &bits) == 0 &&
           zl_reference_assign(cx, system, zl_int(made_on)) && zl_reference_assign(cx, attributes, zl_int(bits));
}

//@ function ZipArchive::getExternalAttributesName(string $name, &$opsys, &$attr, int $flags = 0): ~bool
static bool entry_get_attributes_by_name(zl_context *cx, zl_object *self, zl_string *name, zl_reference *system,
                                         zl_reference *attributes, int64_t flags) {
    return entry_get_attributes(cx, self, zl_zip_locate(cx, self, name, 0), system, attributes, flags);
}

//@ function ZipArchive::setCompressionIndex(int $index, int $method, int $compflags = 0): ~bool
static bool entry_set_compression(zl_context *cx, zl_object *self, int64_t index, int64_t method, int64_t level) {
    zip_t *handle = handle_for(cx, self, index);
    return handle &&
           zip_set_file_compression(handle, (zip_uint64_t)index, (zip_int32_t)method, (zip_uint32_t)level) == 0;
}

//@ function ZipArchive::setCompressionName(string $name, int $method, int $compflags = 0): ~bool
static bool entry_set_compression_by_name(zl_context *cx, zl_object *self, zl_string *name, int64_t method,
                                          int64_t level) {
    return entry_set_compression(cx, self, zl_zip_locate(cx, self, name, 0), method, level);
}

//@ function ZipArchive::setEncryptionIndex(int $index, int $method, #[SensitiveParameter] ?string $password = null):
//@     ~bool
static bool entry_set_encryption(zl_context *cx, zl_object *self, int64_t index, int64_t method, zl_string *password) {
    zip_t *handle = handle_for(cx, self, index);
    return handle && zip_file_set_encryption(handle, (zip_uint64_t)index, (zip_uint16_t)method,
                                             password ? password->bytes : NULL) == 0;
}

//@ function ZipArchive::setEncryptionName(string $name, int $method, #[SensitiveParameter] ?string $password = null):
//@     ~bool
static bool entry_set_encryption_by_name(zl_context *cx, zl_object *self, zl_string *name, int64_t method,
                                         zl_string *password) {
    return entry_set_encryption(cx, self, zl_zip_locate(cx, self, name, 0), method, password);
}
