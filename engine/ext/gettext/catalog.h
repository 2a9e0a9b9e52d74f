// Message catalogues in GNU gettext's .mo format.
#pragma once
#include "vm/builtin.h"

typedef struct zl_catalog zl_catalog;
typedef struct zl_plural_rule zl_plural_rule;

// catalog.c

// NULL unless the script may read the file and it is a catalogue. It lasts until the request ends.
const zl_catalog *zl_catalog_read(zl_context *cx, const char *path);
// The translation, in the catalogue's own character set; NULL if it has none. `count` chooses a plural form.
const char *zl_catalog_find(const zl_catalog *catalog, const char *message, zl_optional_int count);
// Empty if it names none.
const char *zl_catalog_charset(const zl_catalog *catalog);

// plural.c

// Reads a C expression of `n`, up to a semicolon or the end of the line. NULL if it is malformed or too long.
const zl_plural_rule *zl_plural_rule_parse(zl_context *cx, const char *text);
uint64_t zl_plural_rule_apply(const zl_plural_rule *rule, uint64_t count);
