//@ extension sysvmsg
#include "ext/sysv/sysv.h"

#include <sys/msg.h>

enum { WANT_NO_WAIT = 1, WANT_NO_ERROR = 2, WANT_EXCEPT = 4, MESSAGE_LIMIT = INT_MAX };

//@ const int MSG_IPC_NOWAIT = WANT_NO_WAIT
//@ const int MSG_EAGAIN = EAGAIN
//@ const int MSG_ENOMSG = ENOMSG
//@ const int MSG_NOERROR = WANT_NO_ERROR
//@ const int MSG_EXCEPT = WANT_EXCEPT

typedef struct message {
    long type;
    char text[];
} message;

static const zl_object_handlers handlers = {.data_size = sizeof(int), .refuse_new = zl_sysv_refuse_new};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class SysvMessageQueue handlers(handlers)

static int id_of(zl_object *queue) {
    return *ZL_DATA(int, queue);
}

//@ function msg_get_queue(int $key, int $permissions = 0666): SysvMessageQueue|false
static zl_object *fn_msg_get_queue(zl_context *cx, int64_t key, int64_t permissions) {
    int id = key == IPC_PRIVATE ? -1 : msgget((key_t)key, 0);
    if (id < 0) id = msgget((key_t)key, IPC_CREAT | (int)permissions);
    if (id < 0) {
        zl_sysv_warn_about_key(cx, key);
        return NULL;
    }
    zl_object *queue = zl_object_new(cx, ZL_CLASS(cx, SysvMessageQueue));
    *ZL_DATA(int, queue) = id;
    return queue;
}

static zl_string *plain_text(zl_context *cx, zl_value value) {
    if (zl_is(value, ZL_STRING) || zl_is(value, ZL_INT)) return zl_to_string(cx, value);
    if (zl_is(value, ZL_FLOAT)) return zl_string_format(cx, "%f", zl_to_float(cx, value));
    if (zl_is_bool(value)) return zl_byte_string(zl_to_bool(cx, value) ? '1' : '0');
    zl_throw_argument(cx, ZL_TYPE_ERROR, 3, "must be of type string|int|float|bool, %s given", zl_value_name(value));
    return NULL;
}

//@ function msg_send(SysvMessageQueue $queue, int $message_type, $message, bool $serialize = true, bool $blocking =
//@     true, &$error_code = null): bool
static bool fn_msg_send(zl_context *cx, zl_object *queue, int64_t type, zl_value value, bool serializes, bool blocks,
                        zl_reference *error) {
    zl_string *text = serializes ? zl_sysv_serialize(cx, value) : plain_text(cx, value);
    if (!text) return false;
    message *outgoing = zl_alloc(cx, sizeof *outgoing + text->length);
    outgoing->type = type;
    memcpy(outgoing->text, text->bytes, text->length);
    int number = msgsnd(id_of(queue), outgoing, text->length, blocks ? 0 : IPC_NOWAIT) == 0 ? 0 : errno;
    zl_free(cx, outgoing);
    zl_string_release(cx, text);
    if (number) zl_warn(cx, "msgsnd failed: %s", zl_error_text(number));
    if (number && error) zl_reference_assign(cx, error, zl_int(number));
    return !number;
}

//@ function msg_receive(SysvMessageQueue $queue, int $desired_message_type, &$received_message_type, int
//@     $max_message_size, mixed &$message, bool $unserialize = true, int $flags = 0, &$error_code = null): bool
static bool fn_msg_receive(zl_context *cx, zl_object *queue, int64_t wanted_type, zl_reference *type, int64_t limit,
                           zl_reference *result, bool unserializes, int64_t wanted, zl_reference *error) {
    if (limit <= 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "must be greater than 0");
        return false;
    }
    int flags = (wanted & WANT_NO_WAIT ? IPC_NOWAIT : 0) | (wanted & WANT_NO_ERROR ? MSG_NOERROR : 0) |
                (wanted & WANT_EXCEPT ? MSG_EXCEPT : 0);
    size_t size = zl_min_size((size_t)limit, MESSAGE_LIMIT);
    message *incoming = zl_alloc(cx, sizeof *incoming + size);
    ssize_t length = msgrcv(id_of(queue), incoming, size, wanted_type, flags);
    int number = length < 0 ? errno : 0;
    int64_t found_type = number ? 0 : incoming->type;
    zl_value value = number ? zl_undefined() : zl_string_value(zl_string_new(cx, incoming->text, (size_t)length));
    zl_free(cx, incoming);
    if (!number && unserializes) value = zl_sysv_unserialize(cx, value.string);
    bool received = zl_is_defined(value);
    if (!number && !received) zl_warn(cx, "Message corrupted");
    zl_reference_assign(cx, type, zl_int(found_type));
    zl_reference_assign(cx, result, received ? value : zl_bool(false));
    if (error) zl_reference_assign(cx, error, zl_int(number));
    return received;
}

//@ function msg_remove_queue(SysvMessageQueue $queue): bool
static bool fn_msg_remove_queue(zl_context *cx, zl_object *queue) {
    return msgctl(id_of(queue), IPC_RMID, NULL) == 0;
}

//@ function msg_stat_queue(SysvMessageQueue $queue): array|false
static zl_array *fn_msg_stat_queue(zl_context *cx, zl_object *queue) {
    struct msqid_ds status;
    if (msgctl(id_of(queue), IPC_STAT, &status) != 0) return NULL;
    zl_array *facts = zl_array_new_map(cx, 10);
    zl_array_set(cx, facts, ZL_STR("msg_perm.uid"), zl_int((int64_t)status.msg_perm.uid));
    zl_array_set(cx, facts, ZL_STR("msg_perm.gid"), zl_int((int64_t)status.msg_perm.gid));
    zl_array_set(cx, facts, ZL_STR("msg_perm.mode"), zl_int((int64_t)status.msg_perm.mode));
    zl_array_set(cx, facts, ZL_STR("msg_stime"), zl_int((int64_t)status.msg_stime));
    zl_array_set(cx, facts, ZL_STR("msg_rtime"), zl_int((int64_t)status.msg_rtime));
    zl_array_set(cx, facts, ZL_STR("msg_ctime"), zl_int((int64_t)status.msg_ctime));
    zl_array_set(cx, facts, ZL_STR("msg_qnum"), zl_int((int64_t)status.msg_qnum));
    zl_array_set(cx, facts, ZL_STR("msg_qbytes"), zl_int((int64_t)status.msg_qbytes));
    zl_array_set(cx, facts, ZL_STR("msg_lspid"), zl_int((int64_t)status.msg_lspid));
    zl_array_set(cx, facts, ZL_STR("msg_lrpid"), zl_int((int64_t)status.msg_lrpid));
    return facts;
}

static int64_t entry_or(zl_context *cx, const zl_array *settings, const char *name, int64_t current) {
    const zl_value *entry = zl_array_find_bytes(settings, name, strlen(name));
    return entry ? zl_to_int(cx, zl_deref(*entry)) : current;
}

//@ function msg_set_queue(SysvMessageQueue $queue, array $data): bool
static bool fn_msg_set_queue(zl_context *cx, zl_object *queue, zl_array *settings) {
    struct msqid_ds status;
    if (msgctl(id_of(queue), IPC_STAT, &status) != 0) return false;
    status.msg_perm.uid = (uid_t)entry_or(cx, settings, "msg_perm.uid", status.msg_perm.uid);
    status.msg_perm.gid = (gid_t)entry_or(cx, settings, "msg_perm.gid", status.msg_perm.gid);
    status.msg_perm.mode = (mode_t)entry_or(cx, settings, "msg_perm.mode", status.msg_perm.mode);
    status.msg_qbytes = (msglen_t)entry_or(cx, settings, "msg_qbytes", (int64_t)status.msg_qbytes);
    return msgctl(id_of(queue), IPC_SET, &status) == 0;
}

//@ function msg_queue_exists(int $key): bool
static bool fn_msg_queue_exists(zl_context *cx, int64_t key) {
    return key != IPC_PRIVATE && msgget((key_t)key, 0) >= 0;
}
