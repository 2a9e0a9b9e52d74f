// GMP numbers. A number keeps its limbs in request memory, under memory_limit; the library reads them in place, and
// computes into a few scratch integers that the request frees at its end.
#pragma once
#include "vm/builtin.h"

#include <gmp.h>

enum { ZL_GMP_SLOTS = 3 };

// Scratch integer `slot`, for a result.
mpz_ptr zl_gmp_result(zl_context *cx, int slot);
// A GMP object, int or string, valid until that slot is read again. NULL on an exception, which names the argument
// `slot` + 1 of the running function.
mpz_srcptr zl_gmp_argument(zl_context *cx, zl_value value, int slot);
ZL_MUST_USE zl_object *zl_gmp_new(zl_context *cx, mpz_srcptr number);
void zl_gmp_assign(zl_context *cx, zl_object *object, mpz_srcptr number);
// The library aborts when memory runs out, so a result this large must first pass memory_limit.
void zl_gmp_expect(zl_context *cx, double bits);
// Neither result may be too large; see zl_gmp_expect().
void zl_gmp_multiply(zl_context *cx, mpz_ptr result, mpz_srcptr left, mpz_srcptr right);
void zl_gmp_power(zl_context *cx, mpz_ptr result, mpz_srcptr base, uint64_t exponent);
