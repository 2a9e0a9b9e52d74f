#include "ext/sysv/sysv.h"

#include "ext/standard/serialize.h"

void zl_sysv_refuse_new(zl_context *cx, const zl_class *class) {
    const char *maker = zl_string_is(class->name, "Shmop")              ? "shmop_open"
                        : zl_string_is(class->name, "SysvSemaphore")    ? "sem_get"
                        : zl_string_is(class->name, "SysvSharedMemory") ? "shm_attach"
                                                                        : "msg_get_queue";
    zl_throw(cx, ZL_ERROR, "Cannot directly construct %s, use %s() instead", class->name->bytes, maker);
}

void zl_sysv_warn_about_key(zl_context *cx, int64_t key) {
    zl_warn(cx, "Failed for key 0x%" PRIx64 ": %s", key, zl_error_text(errno));
}

zl_string *zl_sysv_serialize(zl_context *cx, zl_value value) {
    zl_buffer text = {0};
    zl_serializer *serializer = zl_serializer_open(cx);
    zl_serialize(cx, serializer, &text, value);
    zl_serializer_close(cx, serializer);
    if (!cx->exception) return zl_buffer_finish(cx, &text);
    zl_buffer_free(cx, &text);
    return NULL;
}

zl_value zl_sysv_unserialize(zl_context *cx, zl_string *text) {
    const char *cursor = text->bytes;
    zl_unserializer *unserializer = zl_unserializer_open(cx, text->bytes, text->length);
    zl_value value = zl_unserialize(cx, unserializer, &cursor, text->bytes + text->length);
    zl_unserializer_close(cx, unserializer);
    zl_string_release(cx, text);
    return zl_unwrap(cx, value);
}
