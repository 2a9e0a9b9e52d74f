// What zlife.jit_dump shows of compiled code: a line for each piece, its graph, its assembly, and a map for perf.
#include "jit/builder.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DUMP_LIST = 1, DUMP_GRAPH = 2, DUMP_ASSEMBLY = 4, DUMP_PERF = 8 };

uint32_t jit_dumps_named(const char *names) {
    static const char *const known[] = {"list", "graph", "assembly", "perf", "exits"};
    uint32_t dumps = 0;
    for (size_t i = 0; i < ZL_COUNT_OF(known); i++)
        dumps |= strcasestr(names, known[i]) ? 1U << i : 0;
    return dumps;
}

static void print_place(FILE *file, const zl_function *function, uint32_t position) {
    fprintf(file, "%s%s%s:%u", function->scope ? function->scope->name->bytes : "", function->scope ? "::" : "",
            (function->name ? function->name : function->origin.file)->bytes, function->body->lines[position]);
}

void jit_dump_exit(const zl_function *function, uint32_t position) {
    fputs("exit at ", stderr);
    print_place(stderr, function, position);
    fprintf(stderr, " (instruction %u)\n", position);
}

static void print_value(const ir_node *node) {
    if (!node) {
        fputs(" -", stderr);
    } else if (ir_is_fixed(node)) {
        fprintf(stderr,
                node->operation == IR_CONSTANT ? " %#" PRIx64
                : node->operation == IR_FRAME  ? " frame+%" PRId64
                                               : " context",
                node->constant);
    } else {
        fprintf(stderr, " v%u", node->id);
    }
}

static void print_node(const ir_node *node) {
    static const char *const operations[] = {"",
                                             "",
                                             "",
                                             "",
                                             "add",
                                             "multiply",
                                             "and",
                                             "or",
                                             "xor",
                                             "subtract",
                                             "shift-left",
                                             "shift-right",
                                             "divide",
                                             "modulo",
                                             "float-add",
                                             "float-multiply",
                                             "float-subtract",
                                             "float-divide",
                                             "square-root",
                                             "floor",
                                             "ceiling",
                                             "to-float",
                                             "to-int",
                                             "reinterpret",
                                             "test",
                                             "select",
                                             "address",
                                             "owner-tag",
                                             "load",
                                             "second",
                                             "store",
                                             "add-to-memory",
                                             "guard",
                                             "retain",
                                             "release-shared",
                                             "release-string",
                                             "release",
                                             "call",
                                             "enter",
                                             "prologue",
                                             "jump",
                                             "branch",
                                             "exit",
                                             "return",
                                             "leave-for"};
    static const char *const comparisons[] = {"=",
                                              "<",
                                              ">",
                                              "below",
                                              "above",
                                              "shares-bits",
                                              "has-bit",
                                              "sum-fits",
                                              "difference-fits",
                                              "product-fits",
                                              "float=",
                                              "float<",
                                              "float<=",
                                              "byte="};
    _Static_assert(ZL_COUNT_OF(operations) == IR_LEAVE_FOR + 1, "a name for each operation");
    ir_operation operation = node->operation;
    fprintf(stderr, "    v%u = %s", node->id, operations[operation]);
    if (operation == IR_TEST || operation == IR_SELECT || operation == IR_GUARD || operation == IR_BRANCH)
        fprintf(stderr, " %s%s", node->comparison & 1 ? "not " : "", comparisons[node->comparison / 2]);
    for (uint32_t i = 0; i < node->input_count; i++)
        print_value(node->inputs[i]);
    if (node->width || node->constant) fprintf(stderr, " [%#" PRIx64 ", %u bytes]", node->constant, node->width);
    if (node->snapshot) fprintf(stderr, " at %u", ((const jit_snapshot *)node->snapshot)->record->position);
    for (int side = 0; !node->next && side < 2 && node->block->successors[side]; side++)
        fprintf(stderr, " b%u", node->block->successors[side]->position);
    fputc('\n', stderr);
}

static void print_graph(const ir_graph *graph) {
    for (uint32_t i = 0; i < graph->layout.count; i++) {
        const ir_block *block = graph->layout.items[i];
        fprintf(stderr, "  b%u%s:", block->position, block->is_cold ? " (cold)" : "");
        for (uint32_t j = 0; j < block->parameters.count; j++)
            print_value(block->parameters.items[j]->uses ? block->parameters.items[j] : NULL);
        fputc('\n', stderr);
        for (const ir_node *node = block->first; node; node = node->next)
            print_node(node);
    }
}

// Zydis is loaded only here, so that no other run pays for it.
static void print_assembly(const x86_section *section) {
    void *library = dlopen("libZydis.so.4.0", RTLD_NOW);
    __typeof__(ZydisDisassembleIntel) *disassemble = library ? dlsym(library, "ZydisDisassembleIntel") : NULL;
    if (!disassemble) fputs("  Showing assembly needs the library libZydis.so.4.0.\n", stderr);
    ZydisDisassembledInstruction instruction;
    for (uint32_t at = 0; disassemble && at < section->bytes.count; at += instruction.info.length) {
        uintptr_t address = (uintptr_t)section->address + at;
        if (ZYAN_FAILED(disassemble(ZYDIS_MACHINE_MODE_LONG_64, address, section->bytes.items + at,
                                    section->bytes.count - at, &instruction)))
            break;
        fprintf(stderr, "  %" PRIxPTR "  %s\n", address, instruction.text);
    }
    if (library) dlclose(library);
}

// Where perf looks for the names of code that no file holds.
static void add_to_perf_map(const x86_emitter *emitter, const jit_entry *entry) {
    char path[sizeof "/tmp/perf-.map" + 3 * sizeof(pid_t)];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "a");
    for (jit_section section = 0; file && section < JIT_SECTIONS; section++) {
        fprintf(file, "%" PRIxPTR " %x php:", (uintptr_t)emitter->sections[section].address,
                emitter->sections[section].bytes.count);
        print_place(file, entry->function, entry->position);
        fputc('\n', file);
    }
    if (file) fclose(file);
}

void jit_dump(const x86_emitter *emitter, const jit_entry *entry) {
    uint32_t dumps = emitter->jit->settings.dumps;
    const x86_section *sections = emitter->sections;
    if (dumps & (DUMP_LIST | DUMP_GRAPH | DUMP_ASSEMBLY)) {
        fputs("compiled ", stderr);
        print_place(stderr, entry->function, entry->position);
        fprintf(stderr, " %s, version %u: %u hot, %u cold and %u exit bytes\n",
                entry->is_call ? "from its start" : "for a running frame", entry->version + 1,
                sections[JIT_HOT].bytes.count, sections[JIT_COLD].bytes.count + sections[JIT_RELEASES].bytes.count,
                sections[JIT_EXITS].bytes.count);
    }
    if (dumps & DUMP_GRAPH) print_graph(emitter->graph);
    for (jit_section section = JIT_HOT; dumps & DUMP_ASSEMBLY && section <= JIT_COLD; section++)
        print_assembly(&sections[section]);
    if (dumps & DUMP_PERF) add_to_perf_map(emitter, entry);
}
