// MIME headers (RFC 2047) and mb_send_mail().
#include "ext/standard/mail.h"
#include "ext/mbstring/mbstring.h"

enum { LINE_LIMIT = 75, SUBJECT_INDENT = 28 }; // The indent leaves room for a mailing list's tag.

typedef struct header_writer {
    zl_buffer out;
    size_t line_start;
    size_t indent; // Of the first line.
    const char *newline;
} header_writer;

static size_t column_of(const header_writer *writer) {
    return writer->out.length - writer->line_start + writer->indent;
}

static void separate(zl_context *cx, header_writer *writer, bool new_line) {
    if (new_line) zl_buffer_add(cx, &writer->out, writer->newline, strnlen(writer->newline, 8));
    if (new_line || writer->out.length) zl_buffer_add_byte(cx, &writer->out, ' ');
    if (!new_line) return;
    writer->line_start = writer->out.length;
    writer->indent = 0;
}

static bool is_plain(char byte) {
    return byte > ' ' && byte <= '~' && byte != '=' && byte != '?' && byte != '_';
}

// Writes the words that need no encoding, and gives the start of the rest.
static const char *write_plain_words(zl_context *cx, header_writer *writer, const char *word, const char *end) {
    while (word < end) {
        const char *stop = word + strspn(word, " ");
        while (is_plain(*stop))
            stop++;
        size_t length = (size_t)(stop - word);
        if (stop < end && (*stop != ' ' || length >= LINE_LIMIT - 1)) break;
        separate(cx, writer, column_of(writer) + length >= LINE_LIMIT && (stop < end || writer->out.length));
        zl_buffer_add_span(cx, &writer->out, word, stop);
        word = stop + (stop < end);
    }
    return word;
}

static bool is_plain_in_q(char byte) {
    return zl_is_letter(byte) || (byte && strchr("!*+-/", byte));
}

// The length of what the encoder holds, were it to end now, in base64 or Q.
static size_t word_length(zl_encoder *encoder, bool base64) {
    if (base64) return (zl_encoded_size(encoder) + 2) / 3 * 4;
    zl_encoder before = *encoder;
    zl_encoder_flush(encoder);
    size_t length = 0;
    for (size_t i = 0; i < encoder->out.length; i++)
        length += is_plain_in_q(encoder->out.bytes[i]) ? 1 : 3;
    zl_encoder_rewind(encoder, &before);
    return length;
}

// The room for a word's encoded text.
static size_t width_from(size_t column) {
    return LINE_LIMIT - zl_min_size(column + strlen("?="), LINE_LIMIT);
}

// Takes as many characters as fit on the line, and at least one.
static zl_string *take_word(zl_context *cx, zl_decoder *decoder, const zl_encoding *to, bool base64, size_t column) {
    zl_encoder encoder = zl_encoder_for(cx, to);
    encoder.substitute = '?';
    // While even the longest character and shift would fit, nothing needs measuring.
    size_t width = width_from(column), longest = to->codec->finish ? 16 : 4;
    while (decoder->at < decoder->end && encoder.out.length + longest <= (base64 ? width / 4 * 3 : width / 3) &&
           !zl_encoding_is_transfer(to))
        zl_encode(&encoder, zl_decode(decoder));
    for (bool first = encoder.out.length == 0; decoder->at < decoder->end; first = false) {
        zl_encoder before = encoder;
        const char *at = decoder->at;
        zl_encode(&encoder, zl_decode(decoder));
        if (first || column + word_length(&encoder, base64) + strlen("?=") <= LINE_LIMIT) continue;
        zl_encoder_rewind(&encoder, &before);
        decoder->at = at;
        break;
    }
    return zl_encoder_finish(&encoder);
}

static void write_word(zl_context *cx, zl_buffer *out, const char *bytes, size_t length, bool base64) {
    if (base64) {
        zl_string *encoded = zl_base64_encode(cx, bytes, length);
        zl_buffer_add_string(cx, out, encoded);
        zl_string_release(cx, encoded);
        return;
    }
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        char escape[] = {'=', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
        is_plain_in_q(bytes[i]) ? zl_buffer_add_byte(cx, out, bytes[i]) : zl_buffer_add(cx, out, escape, sizeof escape);
    }
}

// Valid UTF-8 needs no conversion: it is cut after the last character that fits in base64.
static void write_utf8_word(zl_context *cx, header_writer *writer, zl_decoder *decoder) {
    size_t left = (size_t)(decoder->end - decoder->at);
    size_t length = zl_min_size(width_from(column_of(writer)) / 4 * 3, left);
    while (length < left && zl_utf8_continues(decoder->at[length]))
        length--;
    const char *start = decoder->at;
    decoder->at += length;
    if (!length) zl_decode(decoder);
    write_word(cx, &writer->out, start, (size_t)(decoder->at - start), true);
}

static void write_encoded_words(zl_context *cx, header_writer *writer, zl_decoder decoder, const zl_encoding *to,
                                bool base64) {
    bool verbatim = base64 && to == zl_utf8 && zl_utf8_is_valid(decoder.at, (size_t)(decoder.end - decoder.at));
    for (bool first = true; decoder.at < decoder.end; first = false) {
        separate(cx, writer, !first || column_of(writer) + strlen(to->mime_name) > 55);
        zl_buffer_add_text(cx, &writer->out, "=?");
        zl_buffer_add_text(cx, &writer->out, to->mime_name);
        zl_buffer_add_text(cx, &writer->out, base64 ? "?B?" : "?Q?");
        if (verbatim) {
            write_utf8_word(cx, writer, &decoder);
        } else {
            zl_string *word = take_word(cx, &decoder, to, base64, column_of(writer));
            write_word(cx, &writer->out, word->bytes, word->length, base64);
            zl_string_release(cx, word);
        }
        zl_buffer_add_text(cx, &writer->out, "?=");
    }
}

// Bad characters become the mark.
static zl_string *internal_to_utf8(zl_context *cx, zl_string *text) {
    const zl_encoding *internal = zl_mbstring_internal(cx);
    if (internal == zl_utf8 && zl_utf8_is_valid(text->bytes, text->length)) return zl_string_retain(text);
    zl_decoder decoder = zl_decoder_of(cx, internal, text);
    zl_encoder encoder = zl_encoder_for(cx, zl_utf8);
    encoder.substitute = ZL_SUBSTITUTE_MARK;
    zl_transcode(&encoder, &decoder);
    return zl_encoder_finish(&encoder);
}

static zl_string *encode_header(zl_context *cx, zl_string *text, const zl_encoding *to, bool base64,
                                const char *newline, int64_t indent) {
    zl_string *utf8 = internal_to_utf8(cx, text);
    const char *end = zl_string_end(utf8), *rest = utf8->bytes + strspn(utf8->bytes, " ");
    while (is_plain(*rest))
        rest++;
    if (rest == end) return utf8;
    header_writer writer = {.indent = indent > 0 && indent < LINE_LIMIT - 1 ? (size_t)indent : 0, .newline = newline};
    rest = write_plain_words(cx, &writer, utf8->bytes, end);
    write_encoded_words(cx, &writer, zl_decoder_for(cx, zl_utf8, rest, (size_t)(end - rest)), to, base64);
    zl_string_release(cx, utf8);
    return zl_buffer_finish(cx, &writer.out);
}

static const zl_encoding *named(const char *name) {
    return zl_encoding_find(name, strlen(name));
}

//@ function mb_encode_mimeheader(string $string, ?string $charset = null, ?string $transfer_encoding = null,
//@     string $newline = "\r\n", int $indent = 0): string
static zl_string *fn_mb_encode_mimeheader(zl_context *cx, zl_string *text, zl_string *charset, zl_string *transfer,
                                          zl_string *newline, int64_t indent) {
    const zl_language *language = zl_mbstring_language(cx);
    const zl_encoding *to = charset ? zl_encoding_argument(cx, charset, 2) : named(language->mail_charset);
    if (to && (!to->mime_name[0] || to->codec == &zl_codec_quoted)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "\"%s\" cannot be used for MIME header encoding", charset->bytes);
    }
    if (cx->exception) return NULL;
    bool base64 =
        (charset || language->header_encoding[0] == 'B') && !(transfer && zl_upper(transfer->bytes[0]) == 'Q');
    return encode_header(cx, text, to, base64, newline->bytes, indent);
}

// Gives the end of the encoded word at `at`, or NULL if there is none.
static const char *decode_word(zl_context *cx, zl_encoder *encoder, const char *at, const char *end) {
    if (end - at < 6 || at[0] != '=' || at[1] != '?') return NULL;
    const char *mark = memchr(at + 2, '?', zl_min_size((size_t)(end - at - 2), 32));
    const zl_encoding *charset = mark ? zl_encoding_find(at + 2, (size_t)(mark - at - 2)) : NULL;
    if (!charset || !mark[1] || !strchr("BbQq", mark[1]) || mark[2] != '?') return NULL;
    const char *text = mark + 3, *stop = zl_find(text, end, "?=", 2);
    const char *text_end = stop ? stop : end - (text < end && end[-1] == '?');
    zl_string *bytes = zl_decode_mime_word(cx, mark[1], text, text_end);
    zl_decoder decoder = zl_decoder_of(cx, charset, bytes);
    zl_transcode(encoder, &decoder);
    zl_string_release(cx, bytes);
    return stop ? stop + 2 : end;
}

//@ function mb_decode_mimeheader(string $string): string
static zl_string *fn_mb_decode_mimeheader(zl_context *cx, zl_string *header) {
    zl_encoder encoder = zl_encoder_for(cx, zl_mbstring_internal(cx));
    encoder.substitute = '?';
    bool after_word = false;
    for (const char *at = header->bytes, *end = zl_string_end(header); at < end;) {
        // White space between encoded words goes; after one, or at a fold, it becomes one space.
        size_t spaces = after_word || *at == '\r' || *at == '\n' ? strspn(at, " \t\r\n") : 0;
        if (spaces && !after_word && at + spaces < end) zl_encode(&encoder, ' ');
        if ((at += spaces) == end) break;
        const char *next = decode_word(cx, &encoder, at, end);
        if (!next && spaces && after_word) zl_encode(&encoder, ' ');
        if (!next) zl_encode(&encoder, *at & 0x80 ? ZL_BAD_CHARACTER : (uint32_t)*at);
        after_word = next;
        at = next ? next : zl_encode_run(&encoder, at + 1, end, "=\r\n");
    }
    return zl_encoder_finish(&encoder);
}

// The value of a header, up to the end of the text; or NULL.
static const char *find_header(const char *headers, const char *name) {
    for (const char *line = headers; line; line = strchr(line, '\n'), line = line ? line + 1 : NULL) {
        size_t length = strlen(name);
        if (zl_bytes_equal_folded(line, name, length) && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
    }
    return NULL;
}

static const zl_encoding *declared_charset(zl_context *cx, const char *type) {
    const char *name = type ? zl_find_folded(type, type + strcspn(type, "\r\n"), "charset=", 8) : NULL;
    if (!name) return named(zl_mbstring_language(cx)->mail_charset);
    name += 8 + strspn(name + 8, "\" ");
    size_t length = strcspn(name, "\" ;\r\n");
    const zl_encoding *charset = zl_encoding_find(name, length);
    if (!charset) zl_warn(cx, "Unsupported charset \"%.*s\" - will be regarded as ascii", (int)length, name);
    return charset ? charset : zl_ascii;
}

static const zl_encoding *declared_transfer(zl_context *cx, const char *name) {
    if (!name) return named(zl_mbstring_language(cx)->body_encoding);
    size_t length = strcspn(name, "\r\n");
    const zl_encoding *transfer = zl_encoding_find(name, length);
    if (transfer && (transfer->codec == &zl_codec_base64 || transfer == zl_8bit || transfer == named("7bit")))
        return transfer;
    zl_warn(cx, "Unsupported transfer encoding \"%.*s\" - will be regarded as 8bit", (int)length, name);
    return zl_8bit;
}

static zl_string *complete_headers(zl_context *cx, const zl_string *given, const char *newline,
                                   const zl_encoding *charset, const zl_encoding *transfer) {
    const char *additions[][3] = {{"MIME-Version", "1.0", ""},
                                  {"Content-Type", "text/plain; charset=", charset->mime_name},
                                  {"Content-Transfer-Encoding", transfer->name, ""}};
    zl_buffer out = {0};
    zl_buffer_add_string(cx, &out, given);
    while (out.length && zl_is_white_space(out.bytes[out.length - 1]))
        out.length--;
    for (size_t i = 0; i < ZL_COUNT_OF(additions); i++) {
        if (find_header(given->bytes, additions[i][0])) continue;
        zl_buffer_format(cx, &out, "%s%s: %s%s", out.length ? newline : "", additions[i][0], additions[i][1],
                         additions[i][2]);
    }
    return zl_buffer_finish(cx, &out);
}

//@ function mb_send_mail(path $to, path $subject, path $message, array|string $additional_headers = [],
//@     ?path $additional_params = null): bool
static bool fn_mb_send_mail(zl_context *cx, zl_string *to, zl_string *subject, zl_string *message, zl_value extra,
                            zl_string *parameters) {
    zl_string *given = zl_is(extra, ZL_ARRAY) ? zl_mail_headers(cx, extra.array) : zl_string_retain(extra.string);
    if (!given) return false;
    const zl_encoding *charset = declared_charset(cx, find_header(given->bytes, "Content-Type"));
    const zl_encoding *transfer = declared_transfer(cx, find_header(given->bytes, "Content-Transfer-Encoding"));
    const char *newline = zl_ini_bool(cx, ZL_INI(mail_mixed_lf_and_crlf)) ? "\n" : "\r\n";
    bool base64 = zl_mbstring_language(cx)->header_encoding[0] == 'B';
    zl_string *body = zl_convert_encoding(cx, message, zl_mbstring_internal(cx), charset);
    zl_value arguments[] = {
        zl_retain(zl_string_value(to)),
        zl_string_value(encode_header(cx, subject, charset, base64, newline, SUBJECT_INDENT)),
        zl_string_value(zl_convert_encoding(cx, body, zl_8bit, transfer)),
        zl_string_value(complete_headers(cx, given, newline, charset, transfer)),
        zl_retain(zl_string_value(parameters ? parameters : zl_empty_string())),
    };
    zl_callable mail = {zl_find_function(cx, ZL_STR("mail"))};
    bool sent = mail.function && zl_is(zl_call(cx, &mail, ZL_COUNT_OF(arguments), arguments), ZL_TRUE);
    for (size_t i = 0; i < ZL_COUNT_OF(arguments); i++)
        zl_release(cx, arguments[i]);
    zl_string_release(cx, body);
    zl_string_release(cx, given);
    return sent;
}
