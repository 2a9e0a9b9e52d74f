// proc_open() and the functions on what it returns.
#include "ext/standard/process.h"
#include "ext/standard/socket.h"
#include "vm/builtin.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct process {
    zl_child child;
    zl_string *command;
    zl_array *pipes;
} process;

static void close_pipes(zl_context *cx, process *running) {
    zl_array *pipes = running->pipes;
    running->pipes = zl_empty_array();
    ZL_ARRAY_EACH (pipes, position) {
        zl_resource_close(cx, pipes->values[position].resource);
    }
    zl_array_release(cx, pipes);
}

static void close_process(zl_context *cx, void *data) {
    process *running = data;
    close_pipes(cx, running);
    zl_cleanup_run(&running->child.cleanup);
    zl_string_release(cx, running->command);
}

static const zl_resource_type process_type = {"process", close_process};

// One of the child's descriptors, and our end of it.
typedef struct channel {
    zl_descriptor far_end;
    zl_descriptor near_end;
    const char *mode; // Of our end; NULL when there is none.
    bool is_socket;
} channel;

typedef struct plumbing {
    channel *channels;
    zl_redirection *redirections;
    size_t count;
    const channel *terminal; // The first that has one.
} plumbing;

static bool check_ends(zl_context *cx, bool made, const char *what) {
    if (!made) zl_warn(cx, "Unable to create %s %s", what, zl_error_text(errno));
    return made;
}

static void own_ends(zl_context *cx, channel *link, int far_end, int near_end, const char *mode) {
    zl_descriptor_own(cx, &link->far_end, far_end);
    if (mode) zl_descriptor_own(cx, &link->near_end, near_end);
    link->mode = mode;
}

static int duplicate(int descriptor) {
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

static bool use_stream(zl_context *cx, channel *link, zl_stream *stream) {
    int descriptor = stream ? zl_stream_descriptor(cx, stream, false, true) : -1;
    if (descriptor < 0 || !check_ends(cx, (descriptor = duplicate(descriptor)) >= 0, "descriptor")) return false;
    own_ends(cx, link, descriptor, -1, NULL);
    return true;
}

static bool use_terminal(zl_context *cx, plumbing *pipes, channel *link) {
    int master =
        pipes->terminal ? duplicate(pipes->terminal->near_end.number) : posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (!check_ends(cx, master >= 0, "pseudoterminal")) return false;
    own_ends(cx, link, unlockpt(master) == 0 ? ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1, master,
             "r+");
    pipes->terminal = link;
    return check_ends(cx, link->far_end.number >= 0, "pseudoterminal");
}

static bool use_redirection(zl_context *cx, plumbing *pipes, const zl_array *words) {
    const zl_value *found = zl_array_find_int(words, 1);
    zl_value target = found ? zl_deref(*found) : zl_undefined();
    if (target.tag != ZL_INT) {
        if (!found) zl_throw(cx, ZL_VALUE_ERROR, "Missing redirection target");
        if (found)
            zl_throw(cx, ZL_VALUE_ERROR, "Redirection target must be of type int, %s given", zl_value_name(target));
        return false;
    }
    int descriptor = target.integer == STDOUT_FILENO || target.integer == STDERR_FILENO ? (int)target.integer : -1;
    for (size_t i = 0; i + 1 < pipes->count; i++) {
        if (pipes->redirections[i].to == target.integer) descriptor = pipes->redirections[i].from;
    }
    if (descriptor < 0) zl_warn(cx, "Redirection target %" PRId64 " not found", target.integer);
    pipes->channels[pipes->count - 1].far_end.number = descriptor;
    return descriptor >= 0;
}

// NULL on an exception.
static zl_string *word_at(zl_context *cx, const zl_array *words, int64_t index, const char *what) {
    const zl_value *word = zl_array_find_int(words, index);
    if (!word && !cx->exception) zl_throw(cx, ZL_VALUE_ERROR, "Missing %s", what);
    return cx->exception ? NULL : zl_to_string(cx, *word);
}

static bool use_pipe(zl_context *cx, channel *link, const zl_array *words) {
    zl_string *mode = word_at(cx, words, 1, "mode parameter for 'pipe'");
    int ends[2];
    bool made = mode && check_ends(cx, pipe2(ends, O_CLOEXEC) == 0, "pipe");
    bool child_writes = made && mode->bytes[0] == 'w';
    if (made) own_ends(cx, link, ends[child_writes], ends[!child_writes], child_writes ? "r" : "w");
    zl_string_release(cx, mode);
    return made;
}

static bool use_socket(zl_context *cx, channel *link) {
    int ends[2];
    if (!check_ends(cx, socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "socket pair:")) return false;
    own_ends(cx, link, ends[0], ends[1], "r+");
    return link->is_socket = true;
}

static bool use_file(zl_context *cx, channel *link, zl_string *path, const char *mode) {
    zl_stream *stream = zl_stream_open(cx, path, mode, ZL_OPEN_REPORT, NULL);
    bool usable = use_stream(cx, link, stream);
    zl_stream_close(cx, stream);
    return usable;
}

static bool use_nothing(zl_context *cx, channel *link) {
    int descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (!check_ends(cx, descriptor >= 0, "descriptor")) return false;
    own_ends(cx, link, descriptor, -1, NULL);
    return true;
}

static bool use_named_file(zl_context *cx, channel *link, const zl_array *words) {
    zl_string *path = word_at(cx, words, 1, "file name parameter for 'file'");
    zl_string *mode = word_at(cx, words, 2, "mode parameter for 'file'");
    if (mode && zl_string_has_nul(path)) zl_throw(cx, ZL_VALUE_ERROR, "Path must not contain any null bytes");
    bool usable = !cx->exception && use_file(cx, link, path, mode->bytes);
    zl_string_release(cx, path);
    zl_string_release(cx, mode);
    return usable;
}

static bool use_words(zl_context *cx, plumbing *pipes, channel *link, const zl_array *words) {
    zl_string *kind = word_at(cx, words, 0, "handle qualifier");
    if (!kind) return false;
    bool usable = false;
    if (zl_string_is(kind, "pipe")) {
        usable = use_pipe(cx, link, words);
    } else if (zl_string_is(kind, "socket")) {
        usable = use_socket(cx, link);
    } else if (zl_string_is(kind, "file")) {
        usable = use_named_file(cx, link, words);
    } else if (zl_string_is(kind, "null")) {
        usable = use_nothing(cx, link);
    } else if (zl_string_is(kind, "redirect")) {
        usable = use_redirection(cx, pipes, words);
    } else if (zl_string_is(kind, "pty")) {
        usable = use_terminal(cx, pipes, link);
    } else {
        zl_warn(cx, "%s is not a valid descriptor spec/mode", kind->bytes);
    }
    zl_string_release(cx, kind);
    return usable;
}

static bool lay_pipes(zl_context *cx, plumbing *pipes, const zl_array *specification) {
    ZL_ARRAY_EACH (specification, position) {
        zl_value number = zl_array_key_at(specification, position);
        if (number.tag != ZL_INT || number.integer < 0 || number.integer >= INT_MAX) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be an integer indexed array only");
            return false;
        }
        channel *link = &pipes->channels[pipes->count++];
        zl_value wish = zl_retain(zl_deref(specification->values[position]));
        bool usable = false;
        if (zl_is(wish, ZL_RESOURCE)) {
            usable = use_stream(cx, link, zl_resource_data(cx, wish.resource, &zl_stream_resource_type));
        } else if (zl_is(wish, ZL_ARRAY)) {
            usable = use_words(cx, pipes, link, wish.array);
        } else {
            zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must only contain arrays and streams");
        }
        zl_release(cx, wish);
        if (!usable) return false;
        pipes->redirections[pipes->count - 1] = (zl_redirection){link->far_end.number, (int)number.integer};
    }
    return true;
}

static zl_array *open_near_ends(zl_context *cx, plumbing *pipes) {
    zl_array *streams = zl_array_new(cx, pipes->count);
    for (size_t i = 0; i < pipes->count; i++) {
        channel *link = &pipes->channels[i];
        if (!link->mode) continue;
        zl_cleanup_cancel(&link->near_end.cleanup);
        zl_stream *stream = link->is_socket ? zl_socket_adopt(cx, link->near_end.number)
                                            : zl_stream_from_descriptor(cx, link->near_end.number, link->mode);
        zl_array_set_int(cx, streams, pipes->redirections[i].to, zl_stream_value(stream));
    }
    return streams;
}

static zl_array *read_arguments(zl_context *cx, const zl_array *command) {
    if (command->count == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    zl_array *texts = zl_array_new(cx, command->count);
    ZL_ARRAY_EACH (command, position) {
        zl_string *text = zl_to_string(cx, command->values[position]);
        zl_array_push(cx, texts, zl_string_value(text));
        if (!cx->exception && texts->count == 1 && !text->length) {
            zl_throw(cx, ZL_VALUE_ERROR, "First element must contain a non-empty program name");
        } else if (zl_string_has_nul(text)) {
            zl_throw(cx, ZL_VALUE_ERROR, "Command array element %u contains a null byte", texts->count);
        }
        if (cx->exception) break;
    }
    return texts;
}

static zl_array *read_environment(zl_context *cx, const zl_array *variables) {
    zl_array *texts = zl_array_new(cx, variables->count);
    ZL_ARRAY_EACH (variables, position) {
        zl_value name = zl_array_key_at(variables, position);
        zl_string *value = zl_to_string(cx, variables->values[position]);
        bool is_named = name.tag != ZL_INT && name.string->length;
        if (value->length) {
            zl_string *text =
                zl_string_format(cx, "%s%s%s", is_named ? name.string->bytes : "", is_named ? "=" : "", value->bytes);
            zl_array_push(cx, texts, zl_string_value(text));
        }
        zl_string_release(cx, value);
    }
    return texts;
}

// NULL for NULL.
static char **vector_of(zl_context *cx, const zl_array *texts) {
    char **vector = texts ? zl_alloc_zeroed(cx, (texts->count + 1) * sizeof *vector) : NULL;
    for (uint32_t i = 0; texts && i < texts->count; i++)
        vector[i] = texts->values[i].string->bytes;
    return vector;
}

static zl_resource *launch_process(zl_context *cx, zl_launch *launch, zl_string *name, plumbing *pipes) {
    process *running = zl_alloc_zeroed(cx, sizeof *running);
    launch->redirections = pipes->redirections;
    launch->redirection_count = pipes->count;
    if (!zl_child_start(cx, &running->child, launch)) {
        zl_warn(cx, "posix_spawn() failed: %s", zl_error_text(errno));
        zl_free(cx, running);
        return NULL;
    }
    running->command = zl_string_retain(name);
    running->pipes = open_near_ends(cx, pipes);
    zl_resource *resource = zl_resource_new(cx, &process_type, running);
    resource->block = running;
    return resource;
}

//@ function proc_open(array|string $command, array $descriptor_spec, &$pipes, ?path $cwd = null,
//@     ?array $env_vars = null, ?array $options = null)
static zl_value fn_proc_open(zl_context *cx, zl_value command, zl_array *specification, zl_reference *streams,
                             zl_string *directory, zl_array *variables, zl_array *options) {
    zl_array *arguments = zl_is(command, ZL_ARRAY) ? read_arguments(cx, command.array) : NULL;
    if (!arguments && zl_string_has_nul(command.string))
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not contain any null bytes");
    zl_array *environment = variables && !cx->exception ? read_environment(cx, variables) : NULL;
    zl_launch launch = {arguments ? NULL : command.string->bytes, vector_of(cx, arguments), vector_of(cx, environment),
                        directory ? directory->bytes : NULL};
    plumbing pipes = {zl_alloc_zeroed(cx, (specification->count + 1) * sizeof(channel)),
                      zl_alloc_array(cx, specification->count + 1, sizeof(zl_redirection))};
    zl_resource *resource = NULL;
    if (!cx->exception && lay_pipes(cx, &pipes, specification)) {
        resource = launch_process(cx, &launch, (arguments ? arguments->values[0] : command).string, &pipes);
    }
    for (size_t i = 0; i < pipes.count; i++) {
        zl_descriptor_close(&pipes.channels[i].far_end);
        zl_descriptor_close(&pipes.channels[i].near_end);
    }
    zl_free(cx, pipes.channels);
    zl_free(cx, pipes.redirections);
    zl_free(cx, (void *)launch.arguments);
    zl_free(cx, (void *)launch.environment);
    zl_array_release(cx, arguments);
    zl_array_release(cx, environment);
    if (!resource) return zl_bool(false);
    zl_reference_assign(cx, streams, zl_retain(zl_array_value(((process *)resource->data)->pipes)));
    return zl_resource_value(resource);
}

//@ function proc_close(resource $process): int
static int64_t fn_proc_close(zl_context *cx, zl_resource *resource) {
    process *running = zl_resource_data(cx, resource, &process_type);
    if (!running) return -1;
    close_pipes(cx, running);
    int code = zl_exit_code(zl_child_wait(cx, &running->child));
    zl_resource_close(cx, resource);
    return code;
}

//@ function proc_terminate(resource $process, int $signal = 15): bool
static bool fn_proc_terminate(zl_context *cx, zl_resource *resource, int64_t signal) {
    const process *running = zl_resource_data(cx, resource, &process_type);
    // Once it has been reaped, its number may be another process's.
    return running && !running->child.ended && kill(running->child.id, (int)signal) == 0;
}

//@ function proc_get_status(resource $process): array
static zl_array *fn_proc_get_status(zl_context *cx, zl_resource *resource) {
    process *running = zl_resource_data(cx, resource, &process_type);
    if (!running) return NULL;
    int status = zl_child_poll(cx, &running->child);
    bool exited = status >= 0 && WIFEXITED(status);
    bool signaled = status >= 0 && WIFSIGNALED(status);
    bool stopped = status >= 0 && WIFSTOPPED(status);
    zl_array *facts = zl_array_new(cx, 9);
    zl_array_set(cx, facts, ZL_STR("command"), zl_retain(zl_string_value(running->command)));
    zl_array_set(cx, facts, ZL_STR("pid"), zl_int(running->child.id));
    zl_array_set(cx, facts, ZL_STR("cached"), zl_bool(exited));
    zl_array_set(cx, facts, ZL_STR("running"), zl_bool(!running->child.ended));
    zl_array_set(cx, facts, ZL_STR("signaled"), zl_bool(signaled));
    zl_array_set(cx, facts, ZL_STR("stopped"), zl_bool(stopped));
    zl_array_set(cx, facts, ZL_STR("exitcode"), zl_int(exited ? WEXITSTATUS(status) : -1));
    zl_array_set(cx, facts, ZL_STR("termsig"), zl_int(signaled ? WTERMSIG(status) : 0));
    zl_array_set(cx, facts, ZL_STR("stopsig"), zl_int(stopped ? WSTOPSIG(status) : 0));
    return facts;
}
