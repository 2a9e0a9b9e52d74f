// Rounding modes, shared with BCMath.
#pragma once
#include "value/context.h"

// The first four are PHP_ROUND_HALF_UP and its kin.
typedef enum zl_rounding {
    ZL_ROUND_HALF_AWAY_FROM_ZERO = 1,
    ZL_ROUND_HALF_TOWARDS_ZERO,
    ZL_ROUND_HALF_EVEN,
    ZL_ROUND_HALF_ODD,
    ZL_ROUND_CEILING,
    ZL_ROUND_FLOOR,
    ZL_ROUND_TOWARDS_ZERO,
    ZL_ROUND_AWAY_FROM_ZERO,
} zl_rounding;

// Of a case of RoundingMode.
zl_rounding zl_rounding_of(const zl_object *mode);

// Whether a magnitude that was cut short goes up by one. `half` compares what was lost, never zero, with one half.
static inline bool zl_rounds_up(zl_rounding mode, bool negative, bool odd, int half) {
    switch (mode) {
    case ZL_ROUND_HALF_AWAY_FROM_ZERO: return half >= 0;
    case ZL_ROUND_HALF_TOWARDS_ZERO: return half > 0;
    case ZL_ROUND_HALF_EVEN: return half > 0 || (half == 0 && odd);
    case ZL_ROUND_HALF_ODD: return half > 0 || (half == 0 && !odd);
    case ZL_ROUND_CEILING: return !negative;
    case ZL_ROUND_FLOOR: return negative;
    default: return mode == ZL_ROUND_AWAY_FROM_ZERO;
    }
}
