// The methods of texts and comments.
#include "ext/dom/dom.h"

// A range of characters as one of bytes. NULL on an error, else the node's text.
static const char *find_range(zl_context *cx, zl_object *self, int64_t offset, int64_t count, size_t *start,
                              size_t *end) {
    const xmlNode *node = zl_dom_node(cx, self);
    if (!node) return NULL;
    const xmlChar *text = node->content ?: BAD_CAST "";
    if (zl_dom_is_modern(self)) {
        offset = (uint32_t)offset;
        count = (uint32_t)count;
    }
    bool fits = offset >= 0 && count >= 0 && offset <= xmlUTF8Strlen(text);
    if (!zl_dom_check(cx, zl_dom_document(self), fits ? ZL_DOM_FINE : ZL_DOM_INDEX_SIZE)) return NULL;
    *start = xmlUTF8Strsize(text, (int)offset);
    *end = *start + xmlUTF8Strsize(text + *start, (int)zl_min_size(count, INT_MAX));
    return (const char *)text;
}

//@ function Dom\CharacterData::substringData(int $offset, int $count): string
static zl_string *data_substring(zl_context *cx, zl_object *self, int64_t offset, int64_t count) {
    size_t start, end;
    const char *text = find_range(cx, self, count > INT_MAX ? INT_MAX : offset, count, &start, &end);
    return text ? zl_string_new(cx, text + start, end - start) : NULL;
}

//@ function DOMCharacterData::substringData(int $offset, int $count)
static zl_value classic_substring(zl_context *cx, zl_object *self, int64_t offset, int64_t count) {
    zl_string *text = data_substring(cx, self, offset, count);
    return text ? zl_string_value(text) : zl_bool(false);
}

//@ function DOMCharacterData::replaceData(int $offset, int $count, string $data): ~bool
static bool classic_replace(zl_context *cx, zl_object *self, int64_t offset, int64_t count, zl_string *data) {
    size_t start, end;
    const char *text = find_range(cx, self, offset, count, &start, &end);
    if (!text) return false;
    zl_string *changed = zl_string_format(cx, "%.*s%s%s", (int)start, text, data->bytes, text + end);
    zl_dom_set_text(cx, zl_dom_document(self), zl_dom_node(cx, self), changed);
    zl_string_release(cx, changed);
    return true;
}

//@ function DOMCharacterData::insertData(int $offset, string $data): ~bool
static bool classic_insert(zl_context *cx, zl_object *self, int64_t offset, zl_string *data) {
    return classic_replace(cx, self, offset, 0, data);
}

//@ function DOMCharacterData::deleteData(int $offset, int $count): ~bool
static bool classic_delete(zl_context *cx, zl_object *self, int64_t offset, int64_t count) {
    return classic_replace(cx, self, offset, count, zl_empty_string());
}

//@ function Dom\CharacterData::replaceData(int $offset, int $count, string $data): void
static void data_replace(zl_context *cx, zl_object *self, int64_t offset, int64_t count, zl_string *data) {
    classic_replace(cx, self, offset, count, data);
}

//@ function Dom\CharacterData::insertData(int $offset, string $data): void
static void data_insert(zl_context *cx, zl_object *self, int64_t offset, zl_string *data) {
    classic_insert(cx, self, offset, data);
}

//@ function Dom\CharacterData::deleteData(int $offset, int $count): void
static void data_delete(zl_context *cx, zl_object *self, int64_t offset, int64_t count) {
    classic_delete(cx, self, offset, count);
}

//@ function DOMCharacterData::appendData(string $data): ~true
//@ function Dom\CharacterData::appendData(string $data): void
static void data_append(zl_context *cx, zl_object *self, zl_string *data) {
    xmlNodePtr node = zl_dom_node(cx, self);
    if (node) xmlNodeAddContent(node, zl_xml_chars(data));
}

//@ function Dom\Text::splitText(int $offset): Dom\Text
static zl_object *text_split(zl_context *cx, zl_object *self, int64_t offset) {
    xmlNodePtr node = zl_dom_node(cx, self);
    if (node && offset < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be greater than or equal to 0");
    if (cx->exception || (!zl_dom_is_modern(self) && offset > xmlUTF8Strlen(node->content ?: BAD_CAST ""))) return NULL;
    zl_string *rest = data_substring(cx, self, (int64_t)zl_min_size(offset, INT_MAX), INT_MAX);
    if (!rest) return NULL;
    classic_delete(cx, self, offset, INT_MAX);
    xmlNodePtr next = xmlNewDocText(node->doc, zl_xml_chars(rest));
    zl_string_release(cx, rest);
    if (node->parent) zl_dom_insert(cx, zl_dom_document(self), node->parent, next, node->next);
    return zl_dom_wrap(cx, zl_dom_document(self), next);
}

//@ function DOMText::splitText(int $offset)
static zl_value classic_split(zl_context *cx, zl_object *self, int64_t offset) {
    return zl_dom_or_false(text_split(cx, self, offset));
}

//@ function DOMText::isWhitespaceInElementContent(): ~bool
//@ function DOMText::isElementContentWhitespace(): ~bool
static bool text_is_white_space(zl_context *cx, zl_object *self) {
    return xmlIsBlankNode(zl_dom_node(cx, self));
}
