// What the methods of Phar, PharData and PharFileInfo share.
#pragma once
#include "ext/phar/archive.h"
#include "ext/spl/file_info.h"

// Gives the object a count of the archive.
void zl_phar_attach(zl_object *self, zl_phar *archive);
// NULL, with an exception, if the constructor has not run.
zl_phar *zl_phar_of(zl_context *cx, zl_object *self);
// Also NULL, with an exception of that class and text, if phar.readonly forbids changing it.
zl_phar *zl_phar_to_change(zl_context *cx, zl_object *self, const zl_class *class, const char *refusal);
#define ZL_PHAR_TO_CHANGE(cx, self, class, refusal) zl_phar_to_change(cx, self, ZL_CLASS(cx, class), refusal)
// Throws the last fault, unless there is an exception already.
void zl_phar_throw(zl_context *cx, const zl_class *class);
// Saves it, or throws a PharException.
void zl_phar_commit(zl_context *cx, zl_phar *archive);
// Stores the entry anew. False with an exception.
bool zl_phar_recompress(zl_context *cx, zl_phar *archive, zl_phar_entry *entry, uint32_t compression);

// `text` may be NULL.
ZL_MUST_USE zl_value zl_phar_get_metadata(zl_context *cx, zl_string *text, zl_array *options);
// An undefined value removes it.
void zl_phar_set_metadata(zl_context *cx, zl_phar *archive, zl_string **place, zl_value value);
