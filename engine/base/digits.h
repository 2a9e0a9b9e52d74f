// A float's decimal digits, from which every textual form is laid out.
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { ZL_DIGITS_LIMIT = 500 };

typedef enum zl_digits_mode { ZL_DIGITS_SHORTEST, ZL_DIGITS_SIGNIFICANT, ZL_DIGITS_DECIMALS } zl_digits_mode;

// The magnitude is 0.text times ten to the power `point`.
typedef struct zl_digits {
    int length;
    int point;
    bool negative;
    char text[ZL_DIGITS_LIMIT + 320];
} zl_digits;

// For a finite number and a count up to ZL_DIGITS_LIMIT. Exact ties round away from zero; trailing zeros may remain.
void zl_float_digits(zl_digits *digits, double number, zl_digits_mode mode, int count);
// The same with ties going to the even digit and no trailing zeros. Zero is "0" with a point of 1.
void zl_round_to_digits(zl_digits *digits, double number, zl_digits_mode mode, int count);
// The text starts with a digit or a point. Returns the bytes read.
size_t zl_read_unsigned_float(const char *text, size_t length, double *number);
