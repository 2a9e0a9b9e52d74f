// The syntax tree. Nodes and their strings (which are static) live in the parser's arena.
#pragma once
#include "base/arena.h"
#include "value/class.h"
#include "value/object.h"

// Each kind's children in order; `?` marks one that may be NULL, `...` any number.
// "A name" is a LITERAL string, or any expression where PHP allows one. A class or function is a NAME or an expression.
typedef enum zl_node_kind : uint8_t {
    ZL_NODE_LITERAL, // `value`: an int, a float or a string. Also identifiers and labels.
    ZL_NODE_NAME,    // `value`, without its leading `\` or `namespace\`; flags: zl_name_form. `static` is a NAME too.
    ZL_NODE_LIST,    // ...

    // Expressions
    ZL_NODE_VARIABLE,         // name (without `$`)
    ZL_NODE_CONSTANT,         // NAME
    ZL_NODE_MAGIC_CONSTANT,   // flags: zl_magic_constant
    ZL_NODE_ARRAY,            // ELEMENT or SPREAD or NULL ...; flags: zl_array_syntax. A trailing comma adds nothing.
    ZL_NODE_ELEMENT,          // value, key?; flags: ZL_NODE_BY_REFERENCE
    ZL_NODE_SPREAD,           // expression
    ZL_NODE_TEMPLATE,         // part ...: an interpolated string or heredoc
    ZL_NODE_SHELL,            // LITERAL or TEMPLATE
    ZL_NODE_DIMENSION,        // base, key?
    ZL_NODE_PROPERTY,         // object, name; flags: ZL_NODE_NULLSAFE
    ZL_NODE_STATIC_PROPERTY,  // class, name
    ZL_NODE_CLASS_CONSTANT,   // class, name
    ZL_NODE_CLASS_NAME,       // class: `X::class`
    ZL_NODE_CALL,             // function, arguments. `exit` and `clone` are calls to fully qualified NAMEs.
    ZL_NODE_METHOD_CALL,      // object, name, arguments; flags: ZL_NODE_NULLSAFE
    ZL_NODE_STATIC_CALL,      // class, name, arguments
    ZL_NODE_NEW,              // class or CLASS, arguments
    ZL_NODE_NAMED_ARGUMENT,   // LITERAL, expression. Arguments are a LIST of expressions, SPREADs and these, or:
    ZL_NODE_CALLABLE_MARKER,  // the `(...)` of a first-class callable
    ZL_NODE_ASSIGN,           // target (a variable or an ARRAY), value
    ZL_NODE_ASSIGN_REFERENCE, // target, source
    ZL_NODE_ASSIGN_OPERATION, // target, value; flags: zl_operator
    ZL_NODE_ASSIGN_COALESCE,  // target, value
    ZL_NODE_STEP,             // target; flags: ZL_NODE_DECREMENT, ZL_NODE_POSTFIX
    ZL_NODE_BINARY,           // left, right; flags: zl_operator
    ZL_NODE_COMPARE,          // left, right; flags: zl_comparison
    ZL_NODE_AND,              // left, right
    ZL_NODE_OR,               // left, right
    ZL_NODE_XOR,              // left, right
    ZL_NODE_NOT,              // operand
    ZL_NODE_BIT_NOT,          // operand
    ZL_NODE_PLUS,             // operand
    ZL_NODE_MINUS,            // operand
    ZL_NODE_CAST,             // operand; flags: the zl_kind, ZL_TRUE for bool, ZL_NULL for (unset)
    ZL_NODE_COALESCE,         // left, right
    ZL_NODE_CONDITIONAL,      // condition, then?, else
    ZL_NODE_PIPE,             // value, callable
    ZL_NODE_INSTANCEOF,       // object, class
    ZL_NODE_ISSET,            // variable; several are joined by AND
    ZL_NODE_EMPTY,            // expression
    ZL_NODE_SILENCE,          // expression
    ZL_NODE_PRINT,            // expression
    ZL_NODE_INCLUDE,          // expression; flags: zl_include_kind
    ZL_NODE_THROW,            // expression
    ZL_NODE_YIELD,            // value?, key?
    ZL_NODE_YIELD_FROM,       // expression
    ZL_NODE_MATCH,            // subject, LIST of MATCH_ARM
    ZL_NODE_MATCH_ARM,        // LIST of conditions? (NULL for default), result
    ZL_NODE_CLOSURE,          // as FUNCTION
    ZL_NODE_ARROW_FUNCTION,   // as FUNCTION; the body is an expression

    // Statements. A LIST is a block, an expression is a statement, and an empty statement is NULL.
    ZL_NODE_ECHO,          // expression; inline HTML is one with a LITERAL. Several are a LIST.
    ZL_NODE_VOID_CAST,     // expression
    ZL_NODE_IF,            // BRANCH ...
    ZL_NODE_BRANCH,        // condition? (NULL for else), statement?
    ZL_NODE_WHILE,         // condition, statement?
    ZL_NODE_DO_WHILE,      // statement?, condition
    ZL_NODE_FOR,           // LIST?, LIST?, LIST?, statement?
    ZL_NODE_FOREACH,       // subject, value, key?, statement?; flags: ZL_NODE_BY_REFERENCE, ZL_NODE_KEY_BY_REFERENCE
    ZL_NODE_SWITCH,        // subject, LIST of BRANCH (a NULL condition is default)
    ZL_NODE_BREAK,         // depth?
    ZL_NODE_CONTINUE,      // depth?
    ZL_NODE_RETURN,        // expression?
    ZL_NODE_GLOBAL,        // VARIABLE. Several are a LIST, as with the next two.
    ZL_NODE_STATIC,        // LITERAL, initial value?
    ZL_NODE_UNSET,         // variable
    ZL_NODE_TRY,           // LIST, LIST of CATCH, finally LIST?
    ZL_NODE_CATCH,         // LIST of NAME, variable LITERAL?, LIST
    ZL_NODE_GOTO,          // LITERAL
    ZL_NODE_LABEL,         // LITERAL
    ZL_NODE_DECLARE,       // LIST of DEFINITION, statement?
    ZL_NODE_NAMESPACE,     // LITERAL?, LIST? (NULL without braces)
    ZL_NODE_USE,           // IMPORT ...
    ZL_NODE_IMPORT,        // LITERAL full name (a group's prefix included), alias LITERAL?; flags: zl_symbol_kind
    ZL_NODE_HALT_COMPILER, // LITERAL offset
    ZL_NODE_CONSTANTS,     // LIST of DEFINITION, attributes?, type? (the last and modifiers only in a class)
    ZL_NODE_DEFINITION,    // LITERAL name, value?, LIST of HOOK? (properties only); `doc_comment`

    // Declarations, with `doc_comment` and `end_line`. Flags are modifiers (ZL_PUBLIC and so on), checked by the
    // parser for repeats and for the kind of member. Attributes are a LIST of groups, each a LIST of ATTRIBUTE.
    ZL_NODE_FUNCTION,         // see zl_function_child; flags also ZL_FUNCTION_RETURNS_REFERENCE, ZL_FUNCTION_GENERATOR
    ZL_NODE_METHOD,           // as FUNCTION
    ZL_NODE_HOOK,             // as FUNCTION; parameters may be NULL; the body may be an expression (`=>`)
    ZL_NODE_PARAMETER,        // see zl_parameter_child; flags also ZL_NODE_BY_REFERENCE, ZL_NODE_VARIADIC
    ZL_NODE_CAPTURE,          // LITERAL; flags: ZL_NODE_BY_REFERENCE
    ZL_NODE_CLASS,            // see zl_class_child; flags also ZL_CLASS_INTERFACE, _TRAIT, _ENUM, _ANONYMOUS
    ZL_NODE_PROPERTIES,       // LIST of DEFINITION, attributes?, type?
    ZL_NODE_ENUM_CASE,        // LITERAL, value?, attributes?
    ZL_NODE_TRAIT_USE,        // LIST of NAME, LIST of TRAIT_ALIAS and TRAIT_PRECEDENCE?
    ZL_NODE_TRAIT_ALIAS,      // trait NAME?, method LITERAL, alias LITERAL?; flags: modifiers
    ZL_NODE_TRAIT_PRECEDENCE, // trait NAME, method LITERAL, LIST of NAME
    ZL_NODE_ATTRIBUTE,        // NAME, arguments?

    // Types. A single type is a NAME, also for `array`, `callable` and `static`.
    ZL_NODE_NULLABLE_TYPE,     // type
    ZL_NODE_UNION_TYPE,        // type ...
    ZL_NODE_INTERSECTION_TYPE, // type ...

    ZL_NODE_OPERAND, // Made by the compiler: a value that it has already computed, in temporary `flags`.
} zl_node_kind;

typedef enum zl_function_child {
    ZL_FUNCTION_NAME,       // LITERAL?
    ZL_FUNCTION_PARAMETERS, // LIST of PARAMETER
    ZL_FUNCTION_CAPTURES,   // LIST of CAPTURE?
    ZL_FUNCTION_BODY,       // LIST?
    ZL_FUNCTION_RETURN_TYPE,
    ZL_FUNCTION_ATTRIBUTES,
} zl_function_child;

typedef enum zl_parameter_child {
    ZL_PARAMETER_NAME,
    ZL_PARAMETER_TYPE,
    ZL_PARAMETER_DEFAULT,
    ZL_PARAMETER_ATTRIBUTES,
    ZL_PARAMETER_HOOKS,
} zl_parameter_child;

typedef enum zl_class_child {
    ZL_CLASS_NAME,       // LITERAL?
    ZL_CLASS_PARENT,     // NAME?
    ZL_CLASS_INTERFACES, // LIST of NAME?; also what an interface extends
    ZL_CLASS_MEMBERS,
    ZL_CLASS_ATTRIBUTES,
    ZL_CLASS_BACKING_TYPE,
} zl_class_child;

// Above the modifiers, which share a parameter's flags.
enum {
    ZL_NODE_BY_REFERENCE = 1 << 20,
    ZL_NODE_KEY_BY_REFERENCE = 1 << 21,
    ZL_NODE_VARIADIC = 1 << 22,
    ZL_NODE_NULLSAFE = 1 << 23,
    ZL_NODE_DECREMENT = 1 << 24,
    ZL_NODE_POSTFIX = 1 << 25,
    ZL_NODE_DOLLAR_BRACE = 1 << 26,            // On a VARIABLE or DIMENSION written as "${name}" or "${name[key]}".
    ZL_NODE_DOLLAR_BRACE_EXPRESSION = 1 << 27, // On a VARIABLE written as "${expression}".
};

typedef enum zl_name_form { ZL_NAME_PLAIN, ZL_NAME_FULLY_QUALIFIED, ZL_NAME_RELATIVE } zl_name_form;
typedef enum zl_array_syntax { ZL_ARRAY_SHORT, ZL_ARRAY_LONG, ZL_ARRAY_LIST } zl_array_syntax;

typedef enum zl_comparison {
    ZL_EQUAL,
    ZL_NOT_EQUAL,
    ZL_IDENTICAL,
    ZL_NOT_IDENTICAL,
    ZL_LESS,
    ZL_LESS_OR_EQUAL,
    ZL_GREATER,
    ZL_GREATER_OR_EQUAL,
    ZL_SPACESHIP,
} zl_comparison;

typedef enum zl_include_kind { ZL_INCLUDE, ZL_INCLUDE_ONCE, ZL_REQUIRE, ZL_REQUIRE_ONCE, ZL_EVAL } zl_include_kind;

typedef enum zl_magic_constant {
    ZL_CONSTANT_LINE,
    ZL_CONSTANT_FILE,
    ZL_CONSTANT_DIR,
    ZL_CONSTANT_CLASS,
    ZL_CONSTANT_TRAIT,
    ZL_CONSTANT_METHOD,
    ZL_CONSTANT_FUNCTION,
    ZL_CONSTANT_PROPERTY,
    ZL_CONSTANT_NAMESPACE,
} zl_magic_constant;

typedef struct zl_node {
    zl_node_kind kind;
    bool parenthesized;
    uint8_t compiler_marks; // 0 from the parser.
    uint32_t flags;
    uint32_t line;  // Its first child's, or else the line of its last token; a declaration's is its keyword's.
    uint32_t count; // Of children. A kind with fixed children always has room for all of them.
    union {
        zl_value value;
        struct {
            struct zl_node **child;
            uint32_t end_line; // Of a declaration, and of a call's closing parenthesis on its arguments.
            uint32_t capacity;
        };
    };
    zl_string *doc_comment;
} zl_node;

// Copies `count` children, which may be NULL for all-NULL ones.
zl_node *zl_node_new(zl_arena *arena, zl_node_kind kind, uint32_t line, uint32_t count, zl_node *const *children);
zl_node *zl_node_literal(zl_arena *arena, uint32_t line, zl_value value);
void zl_node_append(zl_arena *arena, zl_node *list, zl_node *child);
// A static string in the arena.
zl_string *zl_arena_string(zl_arena *arena, const char *bytes, size_t length);

static inline bool zl_node_is_string(const zl_node *node) {
    return node->kind == ZL_NODE_LITERAL && zl_is(node->value, ZL_STRING);
}

// The keyword for one flag, such as ZL_FINAL.
const char *zl_modifier_name(uint32_t modifier);

// PHP source for a node, as assert() messages and Reflection show it. A LITERAL may hold any static value here.
void zl_node_print(zl_context *cx, zl_buffer *buffer, const zl_node *node);
