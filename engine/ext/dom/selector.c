// CSS selectors, for querySelector() and its kin.
#include "ext/dom/dom.h"

#include "base/arena.h"

#include <ctype.h>
#include <libxml/parserInternals.h>
#include <stdlib.h>
#include <strings.h>

typedef enum test_kind {
    TEST_TYPE,
    TEST_ATTRIBUTE,
    TEST_ANY_OF,
    TEST_NONE_OF,
    TEST_HAS,
    TEST_POSITION,
    TEST_ROOT,
    TEST_SCOPE,
    TEST_EMPTY,
    TEST_STATE,
    TEST_NEVER,
} test_kind;

typedef struct selector selector;

typedef struct test {
    struct test *next;
    test_kind kind;
    const char *name;
    const char *value;
    char operation; // An attribute's: '=', or what comes before it; 0 to ask only whether it is there.
    bool folds_case;
    bool from_end;
    bool of_type;
    long step, offset;
    const selector *inner;
} test;

// A compound selector. The chain runs from right to left.
struct selector {
    const test *tests;
    char combinator; // Between it and `left`.
    const selector *left;
    const selector *alternative; // The next in a list.
};

typedef struct reader {
    zl_context *cx;
    zl_arena arena;
    zl_cleanup cleanup;
    const char *at;
    const char *unsupported; // The name of a known pseudo-class or element that cannot be matched.
    bool failed;
    bool is_quirky;
} reader;

static bool skip_space(reader *in) {
    size_t length = strspn(in->at, ZL_HTML_SPACE);
    in->at += length;
    return length;
}

static bool accept(reader *in, const char *text) {
    bool found = strncasecmp(in->at, text, strlen(text)) == 0;
    if (found) in->at += strlen(text);
    return found;
}

static bool is_name_byte(char byte) {
    return zl_lower(byte) != zl_upper(byte) || zl_is_digit(byte) || byte == '-' || byte == '_' || byte == '\\' ||
           (unsigned char)byte >= 0x80;
}

// An identifier, or with `quote` a string whose opening has been read.
static const char *read_word(reader *in, char quote) {
    const char *end = in->at;
    while (*end && (quote ? *end != quote
                          : is_name_byte(*end) || (end > in->at && *end == ' ' && isxdigit(end[-1]) &&
                                                   memchr(in->at, '\\', end - in->at)))) {
        end += 1 + (*end == '\\' && end[1]);
    }
    in->failed |= quote ? !*end : end == in->at || zl_is_digit(*in->at);
    char *word = zl_arena_zeroed(&in->arena, 2 * (end - in->at) + 1), *out = word;
    while (in->at < end) {
        size_t digits = *in->at == '\\' ? zl_min_size(strspn(++in->at, "0123456789abcdefABCDEF"), 6) : 0;
        char number[7] = "";
        long point = digits ? strtol(strncat(number, in->at, digits), NULL, 16) : 0;
        in->at += digits + (digits && in->at[digits] == ' ');
        if (digits) out += xmlCopyCharMultiByte((xmlChar *)out, point > 0 && point <= 0x10FFFF ? (int)point : 0xFFFD);
        if (!digits && *in->at) *out++ = *in->at++;
    }
    in->at += quote && *in->at;
    return word;
}

static const selector *read_list(reader *in, bool is_relative);

static void read_attribute(reader *in, test *added) {
    skip_space(in);
    *added = (test){.kind = TEST_ATTRIBUTE, .name = read_word(in, 0)};
    skip_space(in);
    if (*in->at && strchr("~|^$*=", *in->at)) {
        added->operation = *in->at++;
        in->failed |= added->operation != '=' && !accept(in, "=");
        skip_space(in);
        added->value = read_word(in, *in->at == '"' || *in->at == '\'' ? *in->at++ : 0);
        skip_space(in);
        added->folds_case = accept(in, "i");
        if (!added->folds_case) accept(in, "s");
        skip_space(in);
    }
    in->failed |= !accept(in, "]");
}

static void read_formula(reader *in, test *added) {
    skip_space(in);
    char *end;
    if (accept(in, "odd") || accept(in, "even")) {
        added->step = 2;
        added->offset = zl_lower(in->at[-1]) == 'd';
    } else {
        long number = strtol(in->at, &end, 10);
        bool has_number = end != in->at;
        if (!has_number) number = accept(in, "-") ? -1 : (accept(in, "+"), 1);
        if (has_number) in->at = end;
        bool has_step = accept(in, "n");
        *(has_step ? &added->step : &added->offset) = (int)number;
        in->failed |= !has_step && !has_number;
        skip_space(in);
        if (has_step && (accept(in, "+") || accept(in, "-"))) {
            long sign = in->at[-1] == '-' ? -1 : 1;
            added->offset = sign * (int)strtol(in->at, &end, 10);
            in->at = end;
        }
    }
    skip_space(in);
    if (accept(in, "of ")) added->inner = read_list(in, false);
}

static bool is_word(const char *word, const char *words) {
    return zl_dom_has_token(words, word, strlen(word), true);
}

static void read_pseudo_class(reader *in, test *added) {
    bool is_element = accept(in, ":");
    const char *name = read_word(in, 0);
    *added = (test){.kind = TEST_POSITION,
                    .name = name,
                    .from_end = strcasestr(name, "last"),
                    .of_type = strcasestr(name, "of-type"),
                    .offset = 1};
    if (is_element ? is_word(name, "after backdrop before first-letter first-line grammar-error inactive-selection "
                                   "marker placeholder selection spelling-error target-text")
                   : is_word(name, "blank default dir focus-visible focus-within fullscreen future in-range "
                                   "indeterminate invalid lang local-link nth-col nth-last-col out-of-range past "
                                   "target target-within user-invalid valid visited warning")) {
        in->unsupported = name;
        in->failed = true;
    } else if (is_element) {
        in->failed = true;
    } else if (accept(in, "(")) {
        added->offset = 0;
        if (is_word(name, "nth-child nth-last-child nth-of-type nth-last-of-type")) {
            read_formula(in, added);
        } else {
            in->failed |= !is_word(name, "is where not has current");
            added->kind = is_word(name, "not") ? TEST_NONE_OF : is_word(name, "has") ? TEST_HAS : TEST_ANY_OF;
            added->inner = read_list(in, added->kind == TEST_HAS);
        }
        in->failed |= !accept(in, ")");
    } else if (is_word(name, "only-child only-of-type")) {
        added->next = memcpy(zl_arena_alloc(&in->arena, sizeof *added), added, sizeof *added);
        added->from_end = true;
    } else if (is_word(name, "root scope empty")) {
        added->kind = is_word(name, "root") ? TEST_ROOT : is_word(name, "scope") ? TEST_SCOPE : TEST_EMPTY;
    } else if (is_word(
                   name,
                   "link any-link checked disabled enabled required optional read-only read-write placeholder-shown")) {
        added->kind = TEST_STATE;
    } else if (!is_word(name, "first-child last-child first-of-type last-of-type")) {
        added->kind = TEST_NEVER;
        in->failed |= !is_word(name, "active focus hover");
    }
}

static test *read_tests(reader *in) {
    test *tests = NULL;
    while (!in->failed && *in->at &&
           (strchr("#.[:", *in->at) || (!tests && (strchr("*|", *in->at) || is_name_byte(*in->at))))) {
        test *added = zl_arena_zeroed(&in->arena, sizeof *added);
        if (accept(in, "#") || accept(in, ".")) {
            bool is_id = in->at[-1] == '#';
            *added = (test){NULL,         TEST_ATTRIBUTE, is_id ? "id" : "class", read_word(in, 0), is_id ? '=' : '~',
                            in->is_quirky};
        } else if (accept(in, "[")) {
            read_attribute(in, added);
        } else if (accept(in, ":")) {
            read_pseudo_class(in, added);
        } else {
            added->value = accept(in, "*|") ? NULL : accept(in, "|") ? "" : NULL;
            added->name = accept(in, "*") ? NULL : read_word(in, 0);
        }
        (added->next ?: added)->next = tests;
        tests = added;
    }
    in->failed |= !tests;
    return tests;
}

// A relative selector starts from what is tested, which stands in for :scope.
static const selector *read_list(reader *in, bool is_relative) {
    static const test is_scope = {.kind = TEST_SCOPE};
    static const selector anchor = {&is_scope};
    const selector *list = NULL;
    in->failed |= !zl_check_depth(in->cx);
    do {
        const selector *left = is_relative ? &anchor : NULL;
        selector *compound = NULL;
        for (skip_space(in); !in->failed && *in->at && !strchr(",)", *in->at); skip_space(in)) {
            char combinator = left && strchr(">+~", *in->at) ? *in->at++ : ' ';
            skip_space(in);
            compound = zl_arena_alloc(&in->arena, sizeof *compound);
            *compound = (selector){read_tests(in), combinator, left};
            left = compound;
        }
        in->failed |= !compound;
        if (compound) compound->alternative = list;
        list = compound;
    } while (!in->failed && accept(in, ","));
    return list;
}

typedef struct matcher {
    zl_context *cx;
    const xmlNode *scope;
} matcher;

static bool matches_any(const matcher *match, const selector *list, const xmlNode *element);

static bool text_matches(const test *wanted, const char *text) {
    size_t length = strlen(wanted->value);
    int (*compare)(const char *, const char *, size_t) = wanted->folds_case ? strncasecmp : strncmp;
    switch (wanted->operation) {
    case '=': return compare(text, wanted->value, length + 1) == 0;
    case '~': return zl_dom_has_token(text, wanted->value, length, wanted->folds_case);
    case '|': return compare(text, wanted->value, length) == 0 && (!text[length] || text[length] == '-');
    case '^': return length && compare(text, wanted->value, length) == 0;
    case '$':
        return length && strlen(text) >= length && compare(text + strlen(text) - length, wanted->value, length) == 0;
    default: return length && (wanted->folds_case ? strcasestr(text, wanted->value) : strstr(text, wanted->value));
    }
}

static bool attribute_matches(const test *wanted, const xmlNode *element) {
    for (const xmlNode *attribute = (xmlNodePtr)element->properties; attribute; attribute = attribute->next) {
        if (attribute->ns || !zl_dom_has_name(attribute, wanted->name, zl_dom_folds_case(element))) continue;
        if (!wanted->operation) return true;
        const xmlNode *part = attribute->children;
        if (zl_dom_is_text(part) && !part->next && part->content)
            return text_matches(wanted, (const char *)part->content);
        xmlChar *text = xmlNodeGetContent(attribute);
        bool matches = text_matches(wanted, (const char *)text ?: "");
        xmlFree(text);
        return matches;
    }
    return false;
}

static bool position_matches(const matcher *match, const test *wanted, const xmlNode *element) {
    if (wanted->inner && !matches_any(match, wanted->inner, element)) return false;
    long position = 0;
    for (const xmlNode *node = element; node && (wanted->step || position <= wanted->offset);
         node = wanted->from_end ? node->next : node->prev) {
        if (!zl_dom_is_element(node) || (wanted->inner && !matches_any(match, wanted->inner, node))) continue;
        position += !wanted->of_type ||
                    (xmlStrEqual(node->name, element->name) && xmlStrEqual(zl_dom_uri(node), zl_dom_uri(element)));
    }
    long distance = position - wanted->offset;
    return wanted->step ? distance % wanted->step == 0 && distance / wanted->step >= 0 : distance == 0;
}

static bool has(const xmlNode *element, const char *attribute) {
    return zl_dom_attribute_ns(element, NULL, BAD_CAST attribute);
}

static bool is_html_among(const xmlNode *element, const char *names) {
    return zl_dom_is_html(element, NULL) && is_word((const char *)element->name, names);
}

static bool is_disabled(const xmlNode *element) {
    if (has(element, "disabled")) return true;
    for (const xmlNode *node = element; zl_dom_is_element(node->parent); node = node->parent) {
        if (zl_dom_is_html(node->parent, "fieldset") && has(node->parent, "disabled") &&
            !zl_dom_is_html(node, "legend"))
            return true;
    }
    return false;
}

static bool is_content_editable(const xmlNode *element) {
    const xmlAttr *attribute = zl_dom_attribute_ns(element, NULL, BAD_CAST "contenteditable");
    return attribute && !(attribute->children && xmlStrcasecmp(attribute->children->content, BAD_CAST "false") == 0);
}

static bool state_matches(const char *state, const xmlNode *element) {
    bool is_field = is_html_among(element, "input textarea");
    if (is_word(state, "link any-link")) return is_html_among(element, "a area") && has(element, "href");
    if (is_word(state, "checked"))
        return (zl_dom_is_html(element, "input") && has(element, "checked")) ||
               (zl_dom_is_html(element, "option") && has(element, "selected"));
    if (is_word(state, "placeholder-shown")) return is_field && has(element, "placeholder");
    if (is_word(state, "required optional"))
        return is_html_among(element, "input select textarea") &&
               has(element, "required") == is_word(state, "required");
    if (is_word(state, "disabled enabled")) {
        return is_html_among(element, "button input select textarea optgroup option fieldset") &&
               is_disabled(element) == is_word(state, "disabled");
    }
    bool is_editable = is_field ? !has(element, "readonly") && !is_disabled(element)
                                : zl_dom_is_html(element, NULL) && is_content_editable(element);
    return is_editable == is_word(state, "read-write");
}

static bool has_relative(const matcher *match, const selector *list, const xmlNode *element) {
    const xmlNode *root = element->parent ?: element;
    for (const xmlNode *node = element; (node = zl_xml_following(node, root, false));) {
        if (zl_dom_is_element(node) && matches_any(&(matcher){match->cx, element}, list, node)) return true;
    }
    return false;
}

static bool is_empty(const xmlNode *element) {
    const xmlNode *child = element->children;
    while (child && (child->type == XML_COMMENT_NODE || child->type == XML_PI_NODE || xmlIsBlankNode(child))) {
        child = child->next;
    }
    return !child;
}

static bool has_local_name(const xmlNode *element, const char *name) {
    if (zl_lower((char)*element->name) != zl_lower(*name)) return false;
    return zl_xml_is(element->name, name) ||
           (xmlStrcasecmp(element->name, BAD_CAST name) == 0 && zl_dom_folds_case(element));
}

static bool passes(const matcher *match, const test *wanted, const xmlNode *element) {
    switch (wanted->kind) {
    case TEST_TYPE:
        if (wanted->value && zl_dom_uri(element)) return false;
        return !wanted->name || has_local_name(element, wanted->name);
    case TEST_ATTRIBUTE: return attribute_matches(wanted, element);
    case TEST_ANY_OF: return matches_any(match, wanted->inner, element);
    case TEST_NONE_OF: return !matches_any(match, wanted->inner, element);
    case TEST_HAS: return has_relative(match, wanted->inner, element);
    case TEST_POSITION: return position_matches(match, wanted, element);
    case TEST_ROOT: return element->parent && !zl_dom_is_element(element->parent);
    case TEST_SCOPE:
        return element == match->scope || (element->parent == match->scope && zl_dom_is_document(match->scope));
    case TEST_EMPTY: return is_empty(element);
    case TEST_STATE: return state_matches(wanted->name, element);
    default: return false;
    }
}

// HOPELESS: no element further up could match either, which keeps descendant chains from backtracking.
typedef enum outcome { MATCHED, MISSED, HOPELESS } outcome;

static outcome match_chain(const matcher *match, const selector *compound, const xmlNode *element) {
    if (match->cx->exception || !zl_check_depth(match->cx)) return HOPELESS;
    for (const test *wanted = compound->tests; wanted; wanted = wanted->next) {
        if (!passes(match, wanted, element)) return MISSED;
    }
    if (!compound->left) return MATCHED;
    bool goes_up = compound->combinator == ' ' || compound->combinator == '>';
    while (zl_dom_is_element(element = goes_up ? element->parent : xmlPreviousElementSibling((xmlNodePtr)element))) {
        outcome result = match_chain(match, compound->left, element);
        if (result != MISSED || compound->combinator == '>' || compound->combinator == '+') return result;
    }
    return goes_up ? HOPELESS : MISSED;
}

static bool matches_any(const matcher *match, const selector *list, const xmlNode *element) {
    while (list && match_chain(match, list, element) != MATCHED) {
        list = list->alternative;
    }
    return list;
}

typedef enum search { FIRST_BELOW, ALL_BELOW, NEAREST_ABOVE, ITSELF } search;

static void free_arena(void *arena) {
    zl_arena_free(arena);
}

static zl_array *find(zl_context *cx, zl_object *self, const zl_string *text, search where) {
    zl_array *found = zl_array_new(cx, 0);
    xmlNodePtr root = zl_dom_node(cx, self);
    if (!root) return found;
    reader *in = zl_alloc(cx, sizeof *in);
    *in = (reader){cx, .at = text->bytes, .is_quirky = zl_dom_document(self)->is_quirky};
    zl_cleanup_register(cx, &in->cleanup, free_arena, &in->arena);
    const selector *list = read_list(in, false);
    if (in->unsupported && is_word(in->unsupported, "blank")) {
        zl_dom_throw(cx, ZL_DOM_NOT_SUPPORTED,
                     ":blank selector is not implemented because CSSWG has not yet decided its semantics "
                     "(https://github.com/w3c/csswg-drafts/issues/1967)");
    } else if (in->unsupported) {
        zl_throw_class(cx, ZL_CLASS(cx, DOMException), ZL_DOM_SYNTAX, "Invalid selector (Selectors. Not supported: %s)",
                       in->unsupported);
    } else if (in->failed && in->at > text->bytes && strncmp(in->at - 1, "||", 2) == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "contains an unsupported selector");
    } else if ((in->failed || in->at != text->bytes + text->length) && !cx->exception) {
        zl_throw_class(cx, ZL_CLASS(cx, DOMException), ZL_DOM_SYNTAX,
                       "Invalid selector (Selectors. Unexpected token: %s)", *in->at ? in->at : "END-OF-FILE");
    }
    xmlNodePtr node = where < NEAREST_ABOVE ? zl_xml_following(root, root, false) : root;
    while (node && !cx->exception && (where == ALL_BELOW || found->count == 0)) {
        if (zl_dom_is_element(node) && matches_any(&(matcher){cx, root}, list, node))
            zl_array_push(cx, found, zl_dom_value(cx, zl_dom_document(self), node));
        node = where < NEAREST_ABOVE ? zl_xml_following(node, root, false) : where == ITSELF ? NULL : node->parent;
    }
    zl_cleanup_run(&in->cleanup);
    zl_free(cx, in);
    return found;
}

static zl_object *find_one(zl_context *cx, zl_object *self, const zl_string *text, search where) {
    zl_array *found = find(cx, self, text, where);
    zl_object *element = found->count && !cx->exception ? zl_object_retain(found->values[0].object) : NULL;
    zl_array_release(cx, found);
    return element;
}

//@ function Dom\Document::querySelector(string $selectors): ?Dom\Element
//@ function Dom\DocumentFragment::querySelector(string $selectors): ?Dom\Element
//@ function Dom\Element::querySelector(string $selectors): ?Dom\Element
static zl_object *query_selector(zl_context *cx, zl_object *self, zl_string *text) {
    return find_one(cx, self, text, FIRST_BELOW);
}

//@ function Dom\Document::querySelectorAll(string $selectors): Dom\NodeList
//@ function Dom\DocumentFragment::querySelectorAll(string $selectors): Dom\NodeList
//@ function Dom\Element::querySelectorAll(string $selectors): Dom\NodeList
static zl_object *query_selector_all(zl_context *cx, zl_object *self, zl_string *text) {
    return zl_dom_fixed_list(cx, ZL_CLASS(cx, Dom_NodeList), find(cx, self, text, ALL_BELOW));
}

//@ function Dom\Element::closest(string $selectors): ?Dom\Element
static zl_object *closest(zl_context *cx, zl_object *self, zl_string *text) {
    return find_one(cx, self, text, NEAREST_ABOVE);
}

//@ function Dom\Element::matches(string $selectors): bool
static bool element_matches(zl_context *cx, zl_object *self, zl_string *text) {
    zl_object *element = find_one(cx, self, text, ITSELF);
    zl_object_release(cx, element);
    return element;
}
