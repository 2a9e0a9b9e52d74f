// Keys for how English words sound: Soundex and Metaphone.
#include "ext/standard/text.h"
#include "vm/builtin.h"

//@ pure function soundex(string $string): string
static zl_string *fn_soundex(zl_context *cx, zl_string *string) {
    static const char codes[] = "01230120022455012623010202";
    char key[4] = "0000", last = 0;
    size_t length = 0;
    for (size_t i = 0; i < string->length && length < sizeof key; i++) {
        if (!zl_is_letter(string->bytes[i])) continue;
        char letter = zl_upper(string->bytes[i]), code = codes[letter - 'A'];
        if (length == 0) {
            key[length++] = letter;
        } else if (code != last && code > '0') {
            key[length++] = code;
        }
        last = code;
    }
    return zl_string_new(cx, key, sizeof key);
}

// An upper-case text, and a place in it.
typedef struct word_reader {
    const char *start;
    const char *at;
} word_reader;

ZL_INLINE bool among(char letter, const char *letters) {
    uint32_t set = 0;

    for (size_t i = 0; i < __builtin_strlen(letters); i++)
        set |= 1U << (letters[i] - 'A');
    return letter >= 'A' && letter <= 'Z' && set >> (letter - 'A') & 1;
}

static char before(const word_reader *in, ptrdiff_t distance) {
    return in->at - in->start >= distance ? in->at[-distance] : '\0';
}

// Steps over the letters if they come next.
ZL_INLINE bool take(word_reader *in, const char *letters) {
    if (strncmp(in->at + 1, letters, strlen(letters)) != 0) return false;
    in->at += strlen(letters);
    return true;
}

static const char *sound_of_c(word_reader *in) {
    char next = in->at[1];
    if (!among(next, "EIY")) return take(in, "H") ? "X" : "K";
    return next == 'I' && in->at[2] == 'A' ? "X" : before(in, 1) == 'S' ? "" : "S";
}

static const char *sound_of_g(word_reader *in) {
    const char *next = in->at + 1;
    if (*next == 'H') return among(before(in, 3), "BDH") || before(in, 4) == 'H' || !take(in, "H") ? "" : "F";
    if (*next == 'N') return !zl_is_letter(next[1]) || (next[1] == 'E' && next[2] == 'D') ? "" : "K";
    return among(*next, "EIY") && before(in, 1) != 'G' ? "J" : "K";
}

static bool is_vowel(char letter) {
    return among(letter, "AEIOU");
}

static bool softens(const char *next) {
    return *next == 'I' && among(next[1], "OA");
}

// For each letter from A: its sound, '-' if it has none after the start of the text, or '*' if its neighbours decide.
static const char plain_sounds[] = "-***-F**-J*LMN-*KR**-F***S";

static const char *sound_of(word_reader *in) {
    const char *next = in->at + 1;

    switch (*in->at) {
    case 'B': return before(in, 1) == 'M' ? "" : "B";
    case 'C': return sound_of_c(in);
    case 'D': return *next == 'G' && among(next[1], "EIY") && take(in, "G") ? "J" : "T";
    case 'G': return sound_of_g(in);
    case 'H': return is_vowel(*next) && !among(before(in, 1), "CGPST") ? "H" : "";
    case 'K': return before(in, 1) == 'C' ? "" : "K";
    case 'P': return *next == 'H' ? "F" : "P";
    case 'S': return softens(next) || take(in, "H") ? "X" : "S";
    case 'T': return softens(next) ? "X" : take(in, "H") ? "0" : *next == 'C' && next[1] == 'H' ? "" : "T";
    case 'W': return is_vowel(*next) ? "W" : "";
    case 'Y': return is_vowel(*next) ? "Y" : "";
    default: return "KS"; // Only X is left.
    }
}

// NULL if the first letter is not special.
static const char *first_sound(word_reader *in) {
    char letter = *in->at;
    if (letter == 'A' && take(in, "E")) return "E";
    if (among(letter, "AEIOU")) return zl_byte_string(letter)->bytes;
    if (among(letter, "GKP") && take(in, "N")) return "N";
    if (letter == 'W' && take(in, "R")) return "R";
    if (letter == 'W' && among(in->at[1], "HAEIOU")) {
        in->at++;
        return "W";
    }
    return letter == 'X' ? "S" : NULL;
}

//@ pure function metaphone(string $string, int $max_phonemes = 0): string
static zl_string *fn_metaphone(zl_context *cx, zl_string *string, int64_t limit) {
    if (!zl_require_at_least(cx, limit, 0, 2)) return NULL;
    zl_string *upper = zl_string_upper(cx, string), *key = zl_string_blank(cx, 2 * string->length);
    char *out = key->bytes;
    const char *end = limit && (size_t)limit < key->length ? out + limit : out + key->length;
    word_reader in = {upper->bytes, upper->bytes};
    while (*in.at && !zl_is_letter(*in.at))
        in.at++;
    const char *first = first_sound(&in);
    if (first) {
        *out++ = *first;
        in.at++;
    }
    for (char letter; (letter = *in.at) && out < end; in.at++) {
        if (letter < 'A' || letter > 'Z') continue;
        char plain = plain_sounds[letter - 'A'];
        if (plain == '-' || (letter == before(&in, 1) && letter != 'C')) continue;
        if (plain != '*') {
            *out++ = plain;
            continue;
        }
        for (const char *sound = sound_of(&in); *sound; sound++)
            *out++ = *sound;
    }
    zl_string_release(cx, upper);
    return zl_string_cut(cx, key, out);
}
