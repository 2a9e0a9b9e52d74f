// Cookies, look-ups and connections that several handles share.
#include "ext/curl/handle.h"

typedef struct share {
    CURLSH *library;
    zl_cleanup cleanup;
    CURLSHcode error;
} share;

static void close_share(void *library) {
    curl_share_cleanup(library);
}

// One that a handle in the same dead cycle still uses waits for the end of the request.
static void release(zl_context *cx, zl_object *self) {
    share *data = ZL_DATA(share, self);
    if (!data->cleanup.link) return;
    if (curl_share_cleanup(data->library) == CURLSHE_IN_USE) {
        zl_cleanup *later = zl_alloc(cx, sizeof *later);
        *later = data->cleanup;
        *later->link = later;
        if (later->next) later->next->link = &later->next;
        data->cleanup.link = NULL;
    }
    zl_cleanup_cancel(&data->cleanup);
}

static const zl_object_handlers share_handlers = {
    .data_size = sizeof(share), .release = release, .refuse_new = zl_curl_refuse_new};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class CurlShareHandle handlers(share_handlers)
//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class CurlSharePersistentHandle
//@     handlers(share_handlers)
//@ public readonly array CurlSharePersistentHandle::$options

CURLSH *zl_curl_share_of(zl_context *cx, zl_value value) {
    return zl_is(value, ZL_OBJECT) && value.object->class->handlers == &share_handlers
               ? ZL_DATA(share, value.object)->library
               : NULL;
}

//@ function curl_share_init(): CurlShareHandle
static zl_object *fn_curl_share_init(zl_context *cx) {
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, CurlShareHandle));
    share *data = ZL_DATA(share, self);
    data->library = curl_share_init();
    zl_cleanup_register(cx, &data->cleanup, close_share, data->library);
    return self;
}

//@ #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.0')]
//@     function curl_share_close(CurlShareHandle $share_handle): void
static void fn_curl_share_close(zl_context *cx, zl_object *self) {
}

//@ function curl_share_errno(CurlShareHandle $share_handle): int
static int64_t fn_curl_share_errno(zl_context *cx, zl_object *self) {
    return ZL_DATA(share, self)->error;
}

//@ function curl_share_strerror(int $error_code): ?string
static zl_string *fn_curl_share_strerror(zl_context *cx, int64_t code) {
    return zl_string_from_c(cx, curl_share_strerror((CURLSHcode)code));
}

//@ function curl_share_setopt(CurlShareHandle $share_handle, int $option, mixed $value): bool
static bool fn_curl_share_setopt(zl_context *cx, zl_object *self, int64_t option, zl_value value) {
    share *data = ZL_DATA(share, self);
    if (option != CURLSHOPT_SHARE && option != CURLSHOPT_UNSHARE) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is not a valid cURL share option");
        data->error = CURLSHE_BAD_OPTION;
        return false;
    }
    int64_t kind = zl_to_int(cx, value);
    data->error = (uint64_t)kind < CURL_LOCK_DATA_LAST
                      ? curl_share_setopt(data->library, (CURLSHoption)option, (int)kind)
                      : CURLSHE_BAD_OPTION;
    return data->error == CURLSHE_OK;
}

// A context runs on one thread at a time, so those that it keeps need no locks.
//@ lasting state
typedef struct persistent_shares {
    CURLSH *by_kinds[1 << (CURL_LOCK_DATA_LAST - CURL_LOCK_DATA_DNS)];
} persistent_shares;

//@ hook context_destroy
static void close_persistent(zl_context *cx) {
    persistent_shares *shares = ZL_LASTING_STATE(cx, persistent_shares);
    for (size_t i = 0; i < ZL_COUNT_OF(shares->by_kinds); i++) {
        if (shares->by_kinds[i]) curl_share_cleanup(shares->by_kinds[i]);
    }
}

// A bit for each, from CURL_LOCK_DATA_DNS up.
static unsigned read_kinds(zl_context *cx, const zl_array *options) {
    if (!options->count) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    unsigned kinds = 0;
    ZL_ARRAY_EACH (options, position) {
        zl_value kind = zl_deref(options->values[position]);
        if (kind.tag != ZL_INT) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must contain only int values, %s given", zl_value_name(kind));
        } else if (kind.integer == CURL_LOCK_DATA_COOKIE) {
            zl_throw_argument(
                cx, ZL_VALUE_ERROR, 1,
                "must not contain CURL_LOCK_DATA_COOKIE because sharing cookies across PHP requests is unsafe");
        } else if (kind.integer < CURL_LOCK_DATA_DNS || kind.integer > CURL_LOCK_DATA_PSL) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must contain only CURL_LOCK_DATA_* constants");
        }
        if (cx->exception) break;
        kinds |= 1U << (kind.integer - CURL_LOCK_DATA_DNS);
    }
    return kinds;
}

//@ function curl_share_init_persistent(array $share_options): CurlSharePersistentHandle
static zl_object *fn_curl_share_init_persistent(zl_context *cx, zl_array *options) {
    unsigned kinds = read_kinds(cx, options);
    if (cx->exception) return NULL;
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, CurlSharePersistentHandle));
    self->slots[0] = zl_array_value(zl_array_new(cx, 4));
    for (int kind = CURL_LOCK_DATA_DNS; kind <= CURL_LOCK_DATA_PSL; kind++) {
        if (kinds >> (kind - CURL_LOCK_DATA_DNS) & 1) zl_array_push(cx, self->slots[0].array, zl_int(kind));
    }
    CURLSH **library = &ZL_LASTING_STATE(cx, persistent_shares)->by_kinds[kinds];
    if (!*library) {
        *library = curl_share_init();
        for (uint32_t i = 0; i < self->slots[0].array->count; i++)
            curl_share_setopt(*library, CURLSHOPT_SHARE, (int)self->slots[0].array->values[i].integer);
    }
    ZL_DATA(share, self)->library = *library;
    return self;
}
