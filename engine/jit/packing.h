// The packed form of exit records. A record is followed by its steps.
#pragma once
#include "jit/exit.h"
#include "jit/x86.h"

#pragma GCC visibility push(hidden)

void jit_pack_record(x86_section *section, const jit_exit *record);
// `previous_word` is 0 for a record's first step.
void jit_pack_step(x86_section *section, const jit_step *step, uint32_t previous_word);

// These give the address of what follows. `step` holds the step before, or zeros.
const uint8_t *jit_unpack_record(const uint8_t *bytes, jit_exit *record);
const uint8_t *jit_unpack_step(const uint8_t *bytes, jit_step *step);

#pragma GCC visibility pop
