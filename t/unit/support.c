// The unit tests' main(), and the request in which each runs.
#include "t/unit/support.h"

#include "zlife.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static TCase *tests;
static char folder[] = "/tmp/zlife-unit-XXXXXX";
static bool has_folder;

void zl_test_register(const TTest *test) {
    if (!tests) tests = tcase_create("unit");
    tcase_add_test(tests, test);
}

static bool refuse_output(void *data, const char *bytes, size_t length) {
    ck_abort_msg("unexpected output: %.*s", (int)length, bytes);
}

static void refuse_log(void *data, int priority, const char *message) {
    ck_abort_msg("unexpected log line: %s", message);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return remove(path);
}

static void run_guarded(zl_context *cx, void *body) {
    ck_assert_msg(zl_run_guarded(cx, (void (*)(zl_context *, void *))body, NULL), "the test bailed out");
    ck_assert_msg(!cx->exception, "an exception is pending");
}

void zl_test_run(void (*body)(zl_context *cx, void *unused)) {
    static const zl_host host = {.write = refuse_output, .log = refuse_log};
    zl_engine *engine =
        zl_engine_startup(&(zl_engine_options){.no_ini_files = true, .serves_many = true, .host = &host});
    ck_assert_ptr_nonnull(engine);
    zl_context *cx = zl_request_start(engine, &(zl_request_options){.host = &host, .no_headers = true});
    ck_assert_ptr_nonnull(cx);
    zl_context_run(cx, run_guarded, (void *)body);
    zl_request_shutdown(cx);
    ck_assert(zl_engine_shutdown(engine));
    if (has_folder) nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *zl_test_folder(void) {
    if (!has_folder) ck_assert_ptr_nonnull(mkdtemp(folder));
    has_folder = true;
    return folder;
}

zl_string *zl_test_file(zl_context *cx, const char *name, const char *text) {
    zl_string *path = zl_string_format(cx, "%s/%s", zl_test_folder(), name);
    FILE *file = fopen(path->bytes, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
    return path;
}

int main(void) {
    Suite *suite = suite_create("engine");
    tcase_set_timeout(tests, 60);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
