// token_get_all() and PhpToken.
#include "ext/tokenizer/tokens.h"

#include "syntax/grammar.h"

//@ const int T_LNUMBER
//@ const int T_DNUMBER
//@ const int T_STRING
//@ const int T_NAME_FULLY_QUALIFIED
//@ const int T_NAME_RELATIVE
//@ const int T_NAME_QUALIFIED
//@ const int T_VARIABLE
//@ const int T_INLINE_HTML
//@ const int T_ENCAPSED_AND_WHITESPACE
//@ const int T_CONSTANT_ENCAPSED_STRING
//@ const int T_STRING_VARNAME
//@ const int T_NUM_STRING
//@ const int T_INCLUDE
//@ const int T_INCLUDE_ONCE
//@ const int T_EVAL
//@ const int T_REQUIRE
//@ const int T_REQUIRE_ONCE
//@ const int T_LOGICAL_OR
//@ const int T_LOGICAL_XOR
//@ const int T_LOGICAL_AND
//@ const int T_PRINT
//@ const int T_YIELD
//@ const int T_YIELD_FROM
//@ const int T_INSTANCEOF
//@ const int T_NEW
//@ const int T_CLONE
//@ const int T_EXIT
//@ const int T_IF
//@ const int T_ELSEIF
//@ const int T_ELSE
//@ const int T_ENDIF
//@ const int T_ECHO
//@ const int T_DO
//@ const int T_WHILE
//@ const int T_ENDWHILE
//@ const int T_FOR
//@ const int T_ENDFOR
//@ const int T_FOREACH
//@ const int T_ENDFOREACH
//@ const int T_DECLARE
//@ const int T_ENDDECLARE
//@ const int T_AS
//@ const int T_SWITCH
//@ const int T_ENDSWITCH
//@ const int T_CASE
//@ const int T_DEFAULT
//@ const int T_MATCH
//@ const int T_BREAK
//@ const int T_CONTINUE
//@ const int T_GOTO
//@ const int T_FUNCTION
//@ const int T_FN
//@ const int T_CONST
//@ const int T_RETURN
//@ const int T_TRY
//@ const int T_CATCH
//@ const int T_FINALLY
//@ const int T_THROW
//@ const int T_USE
//@ const int T_INSTEADOF
//@ const int T_GLOBAL
//@ const int T_STATIC
//@ const int T_ABSTRACT
//@ const int T_FINAL
//@ const int T_PRIVATE
//@ const int T_PROTECTED
//@ const int T_PUBLIC
//@ const int T_PRIVATE_SET
//@ const int T_PROTECTED_SET
//@ const int T_PUBLIC_SET
//@ const int T_READONLY
//@ const int T_VAR
//@ const int T_UNSET
//@ const int T_ISSET
//@ const int T_EMPTY
//@ const int T_HALT_COMPILER
//@ const int T_CLASS
//@ const int T_TRAIT
//@ const int T_INTERFACE
//@ const int T_ENUM
//@ const int T_EXTENDS
//@ const int T_IMPLEMENTS
//@ const int T_NAMESPACE
//@ const int T_LIST
//@ const int T_ARRAY
//@ const int T_CALLABLE
//@ const int T_LINE
//@ const int T_FILE
//@ const int T_DIR
//@ const int T_CLASS_C
//@ const int T_TRAIT_C
//@ const int T_METHOD_C
//@ const int T_FUNC_C
//@ const int T_PROPERTY_C
//@ const int T_NS_C
//@ const int T_ATTRIBUTE
//@ const int T_PLUS_EQUAL
//@ const int T_MINUS_EQUAL
//@ const int T_MUL_EQUAL
//@ const int T_DIV_EQUAL
//@ const int T_CONCAT_EQUAL
//@ const int T_MOD_EQUAL
//@ const int T_AND_EQUAL
//@ const int T_OR_EQUAL
//@ const int T_XOR_EQUAL
//@ const int T_SL_EQUAL
//@ const int T_SR_EQUAL
//@ const int T_COALESCE_EQUAL
//@ const int T_BOOLEAN_OR
//@ const int T_BOOLEAN_AND
//@ const int T_IS_EQUAL
//@ const int T_IS_NOT_EQUAL
//@ const int T_IS_IDENTICAL
//@ const int T_IS_NOT_IDENTICAL
//@ const int T_IS_SMALLER_OR_EQUAL
//@ const int T_IS_GREATER_OR_EQUAL
//@ const int T_SPACESHIP
//@ const int T_SL
//@ const int T_SR
//@ const int T_INC
//@ const int T_DEC
//@ const int T_INT_CAST
//@ const int T_DOUBLE_CAST
//@ const int T_STRING_CAST
//@ const int T_ARRAY_CAST
//@ const int T_OBJECT_CAST
//@ const int T_BOOL_CAST
//@ const int T_UNSET_CAST
//@ const int T_VOID_CAST
//@ const int T_OBJECT_OPERATOR
//@ const int T_NULLSAFE_OBJECT_OPERATOR
//@ const int T_DOUBLE_ARROW
//@ const int T_COMMENT
//@ const int T_DOC_COMMENT
//@ const int T_OPEN_TAG
//@ const int T_OPEN_TAG_WITH_ECHO
//@ const int T_CLOSE_TAG
//@ const int T_WHITESPACE
//@ const int T_START_HEREDOC
//@ const int T_END_HEREDOC
//@ const int T_DOLLAR_OPEN_CURLY_BRACES
//@ const int T_CURLY_OPEN
//@ const int T_PAAMAYIM_NEKUDOTAYIM
//@ const int T_NS_SEPARATOR
//@ const int T_ELLIPSIS
//@ const int T_COALESCE
//@ const int T_POW
//@ const int T_POW_EQUAL
//@ const int T_PIPE
//@ const int T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG
//@ const int T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG
//@ const int T_BAD_CHARACTER
//@ const int T_DOUBLE_COLON = T_PAAMAYIM_NEKUDOTAYIM
//@ const int TOKEN_PARSE = FLAG_PARSE

enum { FLAG_PARSE = 1 };

static void free_arena(void *arena) {
    zl_arena_free(arena);
}

static void report(zl_context *cx, const zl_parse_result *result, bool parsed) {
    for (uint32_t i = 0; i < result->warnings.count; i++) {
        const zl_diagnostic *warning = &result->warnings.items[i];
        zl_string *message = zl_string_from_c(cx, warning->message->bytes);
        zl_raise_at(cx, warning->level, parsed ? zl_empty_string() : NULL, warning->line, message);
        zl_string_release(cx, message);
    }
    if (!result->error.message) return;
    const zl_class *class = result->error.level == ZL_E_PARSE ? ZL_CLASS(cx, ParseError) : ZL_CLASS(cx, CompileError);
    zl_string *message = zl_string_from_c(cx, result->error.message->bytes);
    zl_object *error = zl_exception_new(cx, class, message, 0);
    zl_replace(cx, &error->slots[ZL_THROWABLE_FILE], zl_string_value(zl_empty_string()));
    zl_replace(cx, &error->slots[ZL_THROWABLE_LINE], zl_int(result->error.line));
    zl_string_release(cx, message);
    zl_throw_object(cx, error);
}

zl_token_list *zl_token_list_open(zl_context *cx, const zl_string *source, zl_parse_options options, bool parse) {
    zl_token_list *list = zl_alloc_zeroed(cx, sizeof *list);
    zl_cleanup_register(cx, &list->cleanup, free_arena, &list->arena);
    options.short_open_tag = cx->settings.short_open_tag;
    zl_parse_result result = (parse ? zl_parse_tokens : zl_tokenize)(&list->arena, source, options, &list->tokens);
    report(cx, &result, parse);
    if (cx->exception) list->tokens.count = 0;
    return list;
}

void zl_token_list_close(zl_context *cx, zl_token_list *list) {
    zl_cleanup_run(&list->cleanup);
    zl_free(cx, list);
}

static zl_value text_of(zl_context *cx, const zl_string *source, const zl_token *token) {
    return zl_string_value(zl_string_new(cx, source->bytes + token->span.offset, token->span.length));
}

//@ function token_get_all(string $code, int $flags = 0): array
static zl_array *fn_token_get_all(zl_context *cx, zl_string *source, int64_t flags) {
    zl_token_list *list = zl_token_list_open(cx, source, (zl_parse_options){0}, flags & FLAG_PARSE);
    zl_array *result = zl_array_new(cx, list->tokens.count);
    for (uint32_t i = 0; i < list->tokens.count; i++) {
        const zl_token *token = &list->tokens.items[i];
        zl_value element = text_of(cx, source, token);
        if (token->kind > UINT8_MAX) {
            zl_array *triple = zl_array_new(cx, 3);
            zl_array_push(cx, triple, zl_int(token->kind));
            zl_array_push(cx, triple, element);
            zl_array_push(cx, triple, zl_int(token->line));
            element = zl_array_value(triple);
        }
        zl_array_push(cx, result, element);
    }
    zl_token_list_close(cx, list);
    return result;
}

// NULL for a number that no token has.
static zl_string *name_of(zl_context *cx, int64_t kind) {
    static const char *const names[] = {
#include "syntax/token_names.h"
    };
    if (kind == T_PAAMAYIM_NEKUDOTAYIM) return ZL_STR("T_DOUBLE_COLON");
    return kind >= T_LNUMBER && kind <= T_BAD_CHARACTER ? zl_string_from_c(cx, names[kind - T_LNUMBER]) : NULL;
}

//@ pure function token_name(int $id): string
static zl_string *fn_token_name(zl_context *cx, int64_t kind) {
    return name_of(cx, kind) ?: ZL_STR("UNKNOWN");
}

enum { SLOT_ID, SLOT_TEXT, SLOT_LINE, SLOT_POSITION };

//@ class PhpToken implements Stringable
//@ public int PhpToken::$id
//@ public string PhpToken::$text
//@ public int PhpToken::$line
//@ public int PhpToken::$pos

//@ static function PhpToken::tokenize(string $code, int $flags = 0): array
static zl_array *token_tokenize(zl_context *cx, zl_string *source, int64_t flags) {
    const zl_class *class = zl_frame_called_class(cx->frame);
    if (class->flags & ZL_ABSTRACT) {
        zl_throw(cx, ZL_ERROR, "Cannot instantiate abstract class %s", class->name->bytes);
        return NULL;
    }
    zl_token_list *list = zl_token_list_open(cx, source, (zl_parse_options){0}, flags & FLAG_PARSE);
    zl_array *result = zl_array_new(cx, list->tokens.count);
    for (uint32_t i = 0; i < list->tokens.count; i++) {
        const zl_token *token = &list->tokens.items[i];
        zl_object *object = zl_object_new(cx, class);
        if (!object) break;
        zl_replace(cx, &object->slots[class->layout[SLOT_ID]->slot], zl_int(token->kind));
        zl_replace(cx, &object->slots[class->layout[SLOT_TEXT]->slot], text_of(cx, source, token));
        zl_replace(cx, &object->slots[class->layout[SLOT_LINE]->slot], zl_int(token->line));
        zl_replace(cx, &object->slots[class->layout[SLOT_POSITION]->slot], zl_int(token->span.offset));
        zl_array_push(cx, result, zl_object_value(object));
    }
    zl_token_list_close(cx, list);
    return result;
}

//@ final function PhpToken::__construct(int $id, string $text, int $line = -1, int $pos = -1)
static void token_construct(zl_context *cx, zl_object *self, int64_t kind, zl_string *text, int64_t line,
                            int64_t position) {
    zl_value values[] = {zl_int(kind), zl_string_value(text), zl_int(line), zl_int(position)};
    for (size_t i = 0; i < ZL_COUNT_OF(values) && !cx->exception; i++) {
        zl_write_property(cx, self, self->class->layout[i]->name, self->class, values[i]);
    }
}

// Borrowed; undefined on an exception.
static zl_value field(zl_context *cx, const zl_object *token, uint32_t index) {
    const zl_property *property = token->class->layout[index];
    zl_value value = zl_deref(token->slots[property->slot]);
    if (zl_is_defined(value)) return value;
    zl_throw(cx, ZL_ERROR, "Typed property PhpToken::$%s must not be accessed before initialization",
             property->name->bytes);
    return zl_undefined();
}

static bool matches(zl_context *cx, const zl_object *token, zl_value kind) {
    return zl_identical(cx, field(cx, token, zl_is(kind, ZL_INT) ? SLOT_ID : SLOT_TEXT), kind);
}

//@ function PhpToken::is($kind): bool
static bool token_is(zl_context *cx, zl_object *self, zl_value kind) {
    if (zl_accepts(ZL_TYPE_INT | ZL_TYPE_STRING, kind)) return matches(cx, self, kind);
    if (!zl_is(kind, ZL_ARRAY)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type string|int|array, %s given", zl_value_name(kind));
        return false;
    }
    ZL_ARRAY_EACH (kind.array, position) {
        zl_value element = zl_deref(kind.array->values[position]);
        if (!zl_accepts(ZL_TYPE_INT | ZL_TYPE_STRING, element)) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must only have elements of type string|int, %s given",
                              zl_value_name(element));
        }
        if (cx->exception || matches(cx, self, element)) return true;
    }
    return false;
}

//@ function PhpToken::isIgnorable(): bool
static bool token_is_ignorable(zl_context *cx, zl_object *self) {
    return zl_token_is_ignorable(field(cx, self, SLOT_ID).integer);
}

//@ function PhpToken::getTokenName(): ?string
static zl_string *token_get_name(zl_context *cx, zl_object *self) {
    int64_t kind = field(cx, self, SLOT_ID).integer;
    return kind <= UINT8_MAX ? zl_byte_string((char)kind) : name_of(cx, kind);
}

//@ function PhpToken::__toString(): string
static zl_string *token_to_string(zl_context *cx, zl_object *self) {
    return zl_retain(field(cx, self, SLOT_TEXT)).string;
}
