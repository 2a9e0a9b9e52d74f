// Unit tests, on Check. Each runs in a process of its own, inside a fresh request.
#pragma once
#include "vm/builtin.h"

#include <check.h>

// ZL_TEST(names_one_behaviour) { ... } has `cx`. It fails if it leaves an exception pending or writes any output.
#define ZL_TEST(name)                                                                                                  \
    static void name##_body(zl_context *cx, void *unused);                                                             \
    START_TEST(name) {                                                                                                 \
        zl_test_run(name##_body);                                                                                      \
    }                                                                                                                  \
    END_TEST                                                                                                           \
    __attribute__((constructor)) static void name##_register(void) {                                                   \
        zl_test_register(name);                                                                                        \
    }                                                                                                                  \
    static void name##_body(zl_context *cx, void *unused)

void zl_test_register(const TTest *test);
void zl_test_run(void (*body)(zl_context *cx, void *unused));

// A folder that is removed, with its files, when the test ends.
const char *zl_test_folder(void);
// Writes a file there and gives its path, which lasts as long as the request.
zl_string *zl_test_file(zl_context *cx, const char *name, const char *text);
