// The unit cache, with inotify.
#include "t/unit/support.h"

#include "code/generation.h"
#include "code/unit_cache.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static const zl_unit *get(zl_context *cx, zl_string *path) {
    zl_unit_cache_refresh(cx);
    return zl_unit_cache_get(cx, path, (zl_parse_options){0});
}

static zl_string *in_folder(zl_context *cx, const char *name) {
    return zl_string_format(cx, "%s/%s", zl_test_folder(), name);
}

ZL_TEST(an_unchanged_file_is_compiled_once) {
    zl_string *path = zl_test_file(cx, "a.php", "<?php return 1;");
    const zl_unit *unit = get(cx, path);
    ck_assert_ptr_eq(get(cx, path), unit);
    ck_assert_ptr_eq(get(cx, in_folder(cx, "./a.php")), unit);
    zl_test_file(cx, "a.php", "<?php return 1;");
    ck_assert_ptr_eq(get(cx, path), unit);
    ck_assert_uint_eq(zl_unit_cache_count(cx->generation->units).compilations, 1);
}

ZL_TEST(an_edit_of_the_same_size_is_seen_at_once_and_its_old_unit_counts_as_dead) {
    zl_string *path = zl_test_file(cx, "a.php", "<?php return 1;");
    const zl_unit *unit = get(cx, path);
    zl_test_file(cx, "a.php", "<?php return 2;");
    ck_assert_ptr_ne(get(cx, path), unit);
    ck_assert_uint_ge(cx->generation->dead_bytes, unit->size);
}

ZL_TEST(a_replaced_link_leads_to_its_new_target) {
    zl_string *old = zl_test_file(cx, "old.php", "<?php"), *new = zl_test_file(cx, "new.php", "<?php");
    zl_string *current = in_folder(cx, "current"), *next = in_folder(cx, "next");
    ck_assert_int_eq(symlink("old.php", current->bytes), 0);
    ck_assert_str_eq(get(cx, current)->file->bytes, old->bytes);

    ck_assert_int_eq(symlink("new.php", next->bytes), 0);
    ck_assert_int_eq(rename(next->bytes, current->bytes), 0);

    ck_assert_str_eq(get(cx, current)->file->bytes, new->bytes);
}

ZL_TEST(a_file_is_gone_once_its_folder_has_moved) {
    ck_assert_int_eq(mkdir(in_folder(cx, "site")->bytes, 0700), 0);
    zl_string *path = zl_test_file(cx, "site/a.php", "<?php");
    ck_assert_ptr_nonnull(get(cx, path));

    ck_assert_int_eq(rename(in_folder(cx, "site")->bytes, in_folder(cx, "moved")->bytes), 0);

    ck_assert_ptr_null(get(cx, path));
    ck_assert_int_eq(errno, ENOENT);
}
