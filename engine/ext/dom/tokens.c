// Dom\TokenList: an element's classes. It keeps nothing, and reads the attribute each time.
#include "ext/dom/dom.h"

// The tokens as keys, in order.
static zl_array *token_set(zl_context *cx, zl_object *list) {
    const xmlNode *element = zl_dom_node(cx, list);
    zl_string *text = element ? zl_dom_attribute_text(cx, element, "class") : NULL;
    zl_array *set = zl_array_new_map(cx, 4);
    for (const char *at = text ? text->bytes : ""; *(at += strspn(at, ZL_HTML_SPACE));) {
        zl_string *token = zl_string_new(cx, at, strcspn(at, ZL_HTML_SPACE));
        at += token->length;
        zl_array_slot(cx, set, zl_string_value(token));
        zl_string_release(cx, token);
    }
    zl_string_release(cx, text);
    return set;
}

zl_array *zl_dom_tokens(zl_context *cx, zl_object *list) {
    zl_array *set = token_set(cx, list);
    zl_array *tokens = zl_array_new(cx, set->count);
    ZL_ARRAY_EACH (set, position) {
        zl_array_push(cx, tokens, zl_retain(zl_array_key_at(set, position)));
    }
    zl_array_release(cx, set);
    return tokens;
}

// Takes the set over.
static void store(zl_context *cx, zl_object *list, zl_array *set) {
    zl_buffer buffer = {0};
    ZL_ARRAY_EACH (set, position) {
        zl_buffer_format(cx, &buffer, "%s%s", buffer.length ? " " : "", zl_array_key_at(set, position).string->bytes);
    }
    zl_string *text = zl_buffer_finish(cx, &buffer);
    xmlNodePtr element = zl_dom_node(cx, list);
    if (element && (set->count || zl_dom_attribute_ns(element, NULL, BAD_CAST "class")))
        zl_dom_set_plain_attribute(cx, zl_dom_document(list), element, "class", text);
    zl_string_release(cx, text);
    zl_array_release(cx, set);
}

static bool are_valid(zl_context *cx, const zl_value *tokens, uint32_t count) {
    for (uint32_t i = 0; i < count && !cx->exception; i++) {
        const zl_string *token = tokens[i].string;
        if (!zl_is(tokens[i], ZL_STRING)) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, i + 1, "must be of type string, %s given", zl_type_name(tokens[i]));
        } else if (zl_string_has_nul(token)) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, i + 1, "must not contain any null bytes");
        } else if (token->length == 0) {
            zl_dom_throw(cx, ZL_DOM_SYNTAX, "The empty string is not a valid token");
        } else if (strpbrk(token->bytes, ZL_HTML_SPACE)) {
            zl_dom_throw(cx, ZL_DOM_INVALID_CHARACTER, "The token must not contain any ASCII whitespace");
        }
    }
    return !cx->exception;
}

//@ function Dom\TokenList::contains(path $token): bool
static bool tokens_contain(zl_context *cx, zl_object *self, zl_string *token) {
    zl_array *set = token_set(cx, self);
    bool found = zl_array_find(set, token);
    zl_array_release(cx, set);
    return found;
}

//@ unchecked function Dom\TokenList::add(string ...$tokens): void
static void tokens_add(zl_context *cx, zl_object *self, zl_arguments tokens) {
    if (!are_valid(cx, tokens.values, tokens.count)) return;
    zl_array *set = token_set(cx, self);
    for (uint32_t i = 0; i < tokens.count; i++) {
        zl_array_slot(cx, set, tokens.values[i]);
    }
    store(cx, self, set);
}

//@ unchecked function Dom\TokenList::remove(string ...$tokens): void
static void tokens_remove(zl_context *cx, zl_object *self, zl_arguments tokens) {
    if (!are_valid(cx, tokens.values, tokens.count)) return;
    zl_array *set = token_set(cx, self);
    for (uint32_t i = 0; i < tokens.count; i++) {
        zl_array_remove(cx, set, tokens.values[i]);
    }
    store(cx, self, set);
}

//@ function Dom\TokenList::toggle(path $token, ?bool $force = null): bool
static bool tokens_toggle(zl_context *cx, zl_object *self, zl_string *token, zl_optional_bool force) {
    zl_value value = zl_string_value(token);
    if (!are_valid(cx, &value, 1)) return false;
    bool is_present = tokens_contain(cx, self, token);
    bool is_wanted = force.present ? force.value : !is_present;
    if (is_wanted != is_present) (is_wanted ? tokens_add : tokens_remove)(cx, self, (zl_arguments){&value, 1});
    return is_wanted;
}

//@ function Dom\TokenList::replace(path $token, path $newToken): bool
static bool tokens_replace(zl_context *cx, zl_object *self, zl_string *old, zl_string *new) {
    if (!are_valid(cx, (zl_value[]){zl_string_value(old), zl_string_value(new)}, 2) || !tokens_contain(cx, self, old))
        return false;
    zl_array *set = token_set(cx, self);
    zl_array *changed = zl_array_new_map(cx, set->count);
    ZL_ARRAY_EACH (set, position) {
        zl_value token = zl_array_key_at(set, position);
        zl_array_slot(cx, changed, zl_string_equals(token.string, old) ? zl_string_value(new) : token);
    }
    zl_array_release(cx, set);
    store(cx, self, changed);
    return true;
}

//@ function Dom\TokenList::supports(path $token): bool
static bool tokens_support(zl_context *cx, zl_object *self, zl_string *token) {
    zl_throw(cx, ZL_TYPE_ERROR, "Attribute \"class\" does not define any supported tokens");
    return false;
}
