// Exit records as they lie among the code. There are more of them than instructions, and few are ever read, so they
// are packed into bytes.
#include "jit/packing.h"

#include "base/varint.h"
#include "jit/emitter.h"

// A record starts with its kind and these.
enum { KIND_MASK = 7, COUNTS = 8, SAVES_GENERAL = 16, SAVES_FLOATS = 32, LISTS_SAVED = 64 };

// A step starts with its action and how far its word is from the one before. Its source and value follow in one number.
enum { ACTION_BITS = 4, SOURCE_BITS = 3 };

static void put(x86_section *section, uint64_t number) {
    uint8_t bytes[ZL_VARINT_SIZE];
    x86_bytes(section, bytes, (size_t)(zl_varint_put(bytes, number) - bytes));
}

static uint32_t describe_saved(uint32_t saved) {
    if (saved == (X86_GENERAL | X86_FLOATS)) return SAVES_GENERAL | SAVES_FLOATS;
    return saved == X86_GENERAL ? SAVES_GENERAL : saved ? LISTS_SAVED : 0;
}

void jit_pack_record(x86_section *section, const jit_exit *record) {
    uint32_t first = record->kind | (record->counts ? COUNTS : 0) | describe_saved(record->saved);
    put(section, first);
    x86_bytes(section, &record->scope, sizeof record->scope);
    put(section, record->position);
    put(section, record->step_count);
    if (first & LISTS_SAVED) put(section, record->saved);
    if (record->kind == JIT_EXIT_INTERRUPT) put(section, record->target);
    if (record->counts) x86_bytes(section, &record->digest, sizeof record->digest);
}

const uint8_t *jit_unpack_record(const uint8_t *bytes, jit_exit *record) {
    uint64_t first = zl_varint_take(&bytes);
    *record = (jit_exit){.kind = first & KIND_MASK, .counts = first & COUNTS};
    memcpy(&record->scope, bytes, sizeof record->scope);
    bytes += sizeof record->scope;
    record->position = (uint32_t)zl_varint_take(&bytes);
    record->step_count = (uint16_t)zl_varint_take(&bytes);
    record->saved = (first & SAVES_GENERAL ? X86_GENERAL : 0) | (first & SAVES_FLOATS ? X86_FLOATS : 0);
    if (first & LISTS_SAVED) record->saved = (uint32_t)zl_varint_take(&bytes);
    if (record->kind == JIT_EXIT_INTERRUPT) record->target = (uint32_t)zl_varint_take(&bytes);
    if (!record->counts) return bytes;
    memcpy(&record->digest, bytes, sizeof record->digest);
    return bytes + sizeof record->digest;
}

void jit_pack_step(x86_section *section, const jit_step *step, uint32_t previous_word) {
    put(section, zl_zigzag((int64_t)step->word - previous_word) << ACTION_BITS | step->action);
    if (step->action > JIT_UNDEFINE) return;
    bool is_small = step->value >= 0 && step->value <= UINT32_MAX;
    put(section, (is_small ? (uint64_t)step->value + 1 : 0) << SOURCE_BITS | step->source);
    if (!is_small) put(section, zl_zigzag(step->value));
}

const uint8_t *jit_unpack_step(const uint8_t *bytes, jit_step *step) {
    uint64_t number = zl_varint_take(&bytes);
    step->action = number & ((1 << ACTION_BITS) - 1);
    step->word = (uint16_t)(step->word + zl_unzigzag(number >> ACTION_BITS));
    if (step->action > JIT_UNDEFINE) return bytes;
    number = zl_varint_take(&bytes);
    step->source = number & ((1 << SOURCE_BITS) - 1);
    number >>= SOURCE_BITS;
    step->value = number ? (int64_t)number - 1 : zl_unzigzag(zl_varint_take(&bytes));
    return bytes;
}
