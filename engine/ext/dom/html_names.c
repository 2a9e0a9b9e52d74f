// The names that the HTML parser knows: of elements, of SVG's and MathML's attributes, and of old doctypes.
#include "ext/dom/html_parser.h"

#include <stdlib.h>

typedef struct known_tag {
    const char *text;
    uint32_t traits;
} known_tag;

#define AS_KNOWN_TAG(name, traits) {#name, traits},
static const known_tag tags[] = {HTML_TAGS(AS_KNOWN_TAG)};

static int compare_with_tag(const void *text, const void *tag) {
    return strcmp(text, ((const known_tag *)tag)->text);
}

static const xmlChar *interned(const html_parser *parser, const char *text) {
    return xmlDictLookup(parser->document->tree->dict, BAD_CAST text, -1);
}

html_name *zl_html_name(html_parser *parser, const char *text, size_t length) {
    const zl_value *found = zl_array_find_bytes(parser->names, text, length);
    if (found) return found->pointer;
    zl_string *key = zl_string_new(parser->cx, text, length);
    const known_tag *known = bsearch(key->bytes, tags, ZL_COUNT_OF(tags), sizeof *tags, compare_with_tag);
    html_name *name = zl_alloc(parser->cx, sizeof *name);
    *name = (html_name){interned(parser, key->bytes), TAG_OTHER};
    if (known) {
        name->tag = (html_tag)(known - tags);
        name->traits = known->traits;
        parser->known[name->tag] = name;
    }
    zl_array_set(parser->cx, parser->names, key, zl_int((intptr_t)name));
    zl_string_release(parser->cx, key);
    return name;
}

html_name *zl_html_tag_name(html_parser *parser, html_tag tag) {
    return parser->known[tag] ?: zl_html_name(parser, tags[tag].text, strlen(tags[tag].text));
}

static int compare_folded(const void *text, const void *spelling) {
    return xmlStrcasecmp(text, *(const xmlChar *const *)spelling);
}

// The spellings are in the order of their lower case.
static const xmlChar *respelled(const html_parser *parser, const html_name *name, const char *const *spellings,
                                size_t count) {
    const char *const *found = bsearch(name->text, spellings, count, sizeof *spellings, compare_folded);
    return found ? interned(parser, *found) : name->text;
}

const xmlChar *zl_html_foreign_tag(const html_parser *parser, const html_name *name, uint32_t traits) {
    // clang-format off
    static const char *const spellings[] = {
        "altGlyph", "altGlyphDef", "altGlyphItem", "animateColor", "animateMotion", "animateTransform", "clipPath",
        "feBlend", "feColorMatrix", "feComponentTransfer", "feComposite", "feConvolveMatrix", "feDiffuseLighting",
        "feDisplacementMap", "feDistantLight", "feDropShadow", "feFlood", "feFuncA", "feFuncB", "feFuncG", "feFuncR",
        "feGaussianBlur", "feImage", "feMerge", "feMergeNode", "feMorphology", "feOffset", "fePointLight",
        "feSpecularLighting", "feSpotLight", "feTile", "feTurbulence", "foreignObject", "glyphRef", "linearGradient",
        "radialGradient", "textPath",
    };
    // clang-format on
    return traits & SVG ? respelled(parser, name, spellings, ZL_COUNT_OF(spellings)) : name->text;
}

const xmlChar *zl_html_foreign_attribute(const html_parser *parser, const html_name *name, uint32_t traits,
                                         xmlNsPtr *namespace) {
    // clang-format off
    static const char *const spellings[] = {
        "attributeName", "attributeType", "baseFrequency", "baseProfile", "calcMode", "clipPathUnits",
        "diffuseConstant", "edgeMode", "filterUnits", "glyphRef", "gradientTransform", "gradientUnits", "kernelMatrix",
        "kernelUnitLength", "keyPoints", "keySplines", "keyTimes", "lengthAdjust", "limitingConeAngle", "markerHeight",
        "markerUnits", "markerWidth", "maskContentUnits", "maskUnits", "numOctaves", "pathLength",
        "patternContentUnits", "patternTransform", "patternUnits", "pointsAtX", "pointsAtY", "pointsAtZ",
        "preserveAlpha", "preserveAspectRatio", "primitiveUnits", "refX", "refY", "repeatCount", "repeatDur",
        "requiredExtensions", "requiredFeatures", "specularConstant", "specularExponent", "spreadMethod",
        "startOffset", "stdDeviation", "stitchTiles", "surfaceScale", "systemLanguage", "tableValues", "targetX",
        "targetY", "textLength", "viewBox", "viewTarget", "xChannelSelector", "yChannelSelector", "zoomAndPan",
    };
    // clang-format on
    static const struct {
        const char *names;
        const char *prefix;
        const char *uri;
    } qualified[] = {
        {"xlink:actuate xlink:arcrole xlink:href xlink:role xlink:show xlink:title xlink:type", "xlink",
         ZL_XLINK_NAMESPACE},
        {"xml:lang xml:space", "xml", (const char *)XML_XML_NAMESPACE},
        {"xmlns:xlink", "xmlns", ZL_XMLNS_NAMESPACE},
        {"xmlns", NULL, ZL_XMLNS_NAMESPACE},
    };
    const char *text = (const char *)name->text;
    for (size_t i = 0; *text == 'x' && i < ZL_COUNT_OF(qualified); i++) {
        if (!zl_dom_has_token(qualified[i].names, text, strlen(text), false)) continue;
        *namespace = zl_xml_namespace(parser->document, BAD_CAST qualified[i].prefix, BAD_CAST qualified[i].uri);
        return qualified[i].prefix ? interned(parser, strchr(text, ':') + 1) : name->text;
    }
    if (traits & SVG) return respelled(parser, name, spellings, ZL_COUNT_OF(spellings));
    return respelled(parser, name, (const char *[]){"definitionURL"}, 1);
}

static bool is_named(const xmlNode *element, const char *names) {
    return zl_dom_has_token(names, (const char *)element->name, (size_t)xmlStrlen(element->name), false);
}

static bool is_encoded_as_html(const xmlNode *annotation) {
    const xmlAttr *encoding = zl_dom_attribute_ns(annotation, NULL, BAD_CAST "encoding");
    const xmlChar *type = encoding && encoding->children ? encoding->children->content : NULL;
    return !xmlStrcasecmp(type, BAD_CAST "text/html") || !xmlStrcasecmp(type, BAD_CAST "application/xhtml+xml");
}

uint32_t zl_html_foreign_traits(const xmlNode *element, uint32_t traits) {
    enum { BOUNDARY = SPECIAL | BOUNDS_SCOPE };
    if (traits & SVG) return is_named(element, "foreignObject desc title") ? SVG | BOUNDARY | INTEGRATES_HTML : SVG;
    if (is_named(element, "mi mo mn ms mtext")) return MATHML | BOUNDARY | INTEGRATES_TEXT;
    if (!is_named(element, "annotation-xml")) return MATHML;
    return MATHML | BOUNDARY | (is_encoded_as_html(element) ? INTEGRATES_HTML : 0);
}

static bool begins_with(const xmlChar *identifier, const char *start) {
    return identifier && xmlStrncasecmp(identifier, BAD_CAST start, (int)strlen(start)) == 0;
}

static bool is_identifier(const xmlChar *identifier, const char *text) {
    return xmlStrcasecmp(identifier, BAD_CAST text) == 0;
}

bool zl_html_is_quirky(const xmlDtd *doctype) {
    static const char *const old_starts[] = {
        "+//Silmaril//dtd html Pro v0r11 19970101//",
        "-//AS//DTD HTML 3.0 asWedit + extensions//",
        "-//AdvaSoft Ltd//DTD HTML 3.0 asWedit + extensions//",
        "-//IETF//DTD HTML 2.0 Level 1//",
        "-//IETF//DTD HTML 2.0 Level 2//",
        "-//IETF//DTD HTML 2.0 Strict Level 1//",
        "-//IETF//DTD HTML 2.0 Strict Level 2//",
        "-//IETF//DTD HTML 2.0 Strict//",
        "-//IETF//DTD HTML 2.0//",
        "-//IETF//DTD HTML 2.1E//",
        "-//IETF//DTD HTML 3.0//",
        "-//IETF//DTD HTML 3.2 Final//",
        "-//IETF//DTD HTML 3.2//",
        "-//IETF//DTD HTML 3//",
        "-//IETF//DTD HTML Level 0//",
        "-//IETF//DTD HTML Level 1//",
        "-//IETF//DTD HTML Level 2//",
        "-//IETF//DTD HTML Level 3//",
        "-//IETF//DTD HTML Strict Level 0//",
        "-//IETF//DTD HTML Strict Level 1//",
        "-//IETF//DTD HTML Strict Level 2//",
        "-//IETF//DTD HTML Strict Level 3//",
        "-//IETF//DTD HTML Strict//",
        "-//IETF//DTD HTML//",
        "-//Metrius//DTD Metrius Presentational//",
        "-//Microsoft//DTD Internet Explorer 2.0 HTML Strict//",
        "-//Microsoft//DTD Internet Explorer 2.0 HTML//",
        "-//Microsoft//DTD Internet Explorer 2.0 Tables//",
        "-//Microsoft//DTD Internet Explorer 3.0 HTML Strict//",
        "-//Microsoft//DTD Internet Explorer 3.0 HTML//",
        "-//Microsoft//DTD Internet Explorer 3.0 Tables//",
        "-//Netscape Comm. Corp.//DTD HTML//",
        "-//Netscape Comm. Corp.//DTD Strict HTML//",
        "-//O'Reilly and Associates//DTD HTML 2.0//",
        "-//O'Reilly and Associates//DTD HTML Extended 1.0//",
        "-//O'Reilly and Associates//DTD HTML Extended Relaxed 1.0//",
        "-//SQ//DTD HTML 2.0 HoTMetaL + extensions//",
        "-//SoftQuad Software//DTD HoTMetaL PRO 6.0::19990601::extensions to HTML 4.0//",
        "-//SoftQuad//DTD HoTMetaL PRO 4.0::19971010::extensions to HTML 4.0//",
        "-//Spyglass//DTD HTML 2.0 Extended//",
        "-//Sun Microsystems Corp.//DTD HotJava HTML//",
        "-//Sun Microsystems Corp.//DTD HotJava Strict HTML//",
        "-//W3C//DTD HTML 3 1995-03-24//",
        "-//W3C//DTD HTML 3.2 Draft//",
        "-//W3C//DTD HTML 3.2 Final//",
        "-//W3C//DTD HTML 3.2//",
        "-//W3C//DTD HTML 3.2S Draft//",
        "-//W3C//DTD HTML 4.0 Frameset//",
        "-//W3C//DTD HTML 4.0 Transitional//",
        "-//W3C//DTD HTML Experimental 19960712//",
        "-//W3C//DTD HTML Experimental 970421//",
        "-//W3C//DTD W3 HTML//",
        "-//W3O//DTD W3 HTML 3.0//",
        "-//WebTechs//DTD Mozilla HTML 2.0//",
        "-//WebTechs//DTD Mozilla HTML//",
    };
    const xmlChar *public_id = doctype->ExternalID;
    for (size_t i = 0; i < ZL_COUNT_OF(old_starts); i++) {
        if (begins_with(public_id, old_starts[i])) return true;
    }
    bool is_loose = begins_with(public_id, "-//W3C//DTD HTML 4.01 Frameset//") ||
                    begins_with(public_id, "-//W3C//DTD HTML 4.01 Transitional//");
    return !zl_xml_is(doctype->name, "html") || (is_loose && !doctype->SystemID) || is_identifier(public_id, "HTML") ||
           is_identifier(public_id, "-//W3O//DTD W3 HTML Strict 3.0//EN//") ||
           is_identifier(public_id, "-/W3C/DTD HTML 4.0 Transitional/EN") ||
           is_identifier(doctype->SystemID, "http://www.ibm.com/data/dtd/v11/ibmxhtml1-transitional.dtd");
}
