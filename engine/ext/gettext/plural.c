// The expression with which a catalogue chooses a plural form.
#include "ext/gettext/catalog.h"

#include <stdlib.h>

enum { NODE_LIMIT = 256 };

typedef enum operation : uint8_t {
    OR,
    AND,
    EQUAL,
    UNEQUAL,
    AT_MOST,
    AT_LEAST,
    LESS,
    GREATER,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    NOT,
    CHOOSE,
    COUNT,
    NUMBER,
} operation;

// A symbol comes before any that is a prefix of it.
static const struct {
    char symbol[3];
    int precedence;
} binary_operators[] = {
    [OR] = {"||", 1},       [AND] = {"&&", 2},   [EQUAL] = {"==", 3},    [UNEQUAL] = {"!=", 3}, [AT_MOST] = {"<=", 4},
    [AT_LEAST] = {">=", 4}, [LESS] = {"<", 4},   [GREATER] = {">", 4},   [ADD] = {"+", 5},      [SUBTRACT] = {"-", 5},
    [MULTIPLY] = {"*", 6},  [DIVIDE] = {"/", 6}, [REMAINDER] = {"%", 6},
};

typedef struct node {
    operation operation;
    uint8_t operands[3];
    uint64_t number;
} node;

// Operands come before their operation, so the last node is the root.
struct zl_plural_rule {
    size_t count;
    node nodes[NODE_LIMIT];
};

typedef struct parser {
    zl_plural_rule *rule;
    const char *at;
    size_t operands_read; // Bounds the nesting.
    bool failed;
} parser;

static uint8_t add_node(parser *self, node added) {
    self->failed |= self->rule->count == NODE_LIMIT;
    if (self->failed) return 0;
    self->rule->nodes[self->rule->count] = added;
    return (uint8_t)self->rule->count++;
}

static bool accept(parser *self, const char *symbol) {
    self->at += strspn(self->at, " \t");
    if (self->failed || strncmp(self->at, symbol, strlen(symbol)) != 0) return false;
    self->at += strlen(symbol);
    return true;
}

static uint8_t parse_choice(parser *self);

static uint8_t parse_operand(parser *self) {
    self->failed |= ++self->operands_read > NODE_LIMIT;
    if (accept(self, "n")) return add_node(self, (node){COUNT});
    if (accept(self, "!")) return add_node(self, (node){NOT, {parse_operand(self)}});
    if (accept(self, "(")) {
        uint8_t inner = parse_choice(self);
        self->failed |= !accept(self, ")");
        return inner;
    }
    self->failed |= !zl_is_digit(*self->at);
    return add_node(self, (node){NUMBER, .number = strtoull(self->at, (char **)&self->at, 10)});
}

static uint8_t parse_binary(parser *self, int least_precedence) {
    uint8_t left = parse_operand(self);
    for (operation next = OR; next <= REMAINDER;) {
        int precedence = binary_operators[next].precedence;
        if (precedence < least_precedence || !accept(self, binary_operators[next].symbol)) {
            next++;
            continue;
        }
        left = add_node(self, (node){next, {left, parse_binary(self, precedence + 1)}});
        next = OR;
    }
    return left;
}

static uint8_t parse_choice(parser *self) {
    uint8_t condition = parse_binary(self, 1);
    if (!accept(self, "?")) return condition;
    uint8_t chosen = parse_choice(self);
    self->failed |= !accept(self, ":");
    return add_node(self, (node){CHOOSE, {condition, chosen, parse_choice(self)}});
}

const zl_plural_rule *zl_plural_rule_parse(zl_context *cx, const char *text) {
    parser self = {zl_alloc(cx, sizeof(zl_plural_rule)), text};
    self.rule->count = 0;
    parse_choice(&self);
    if (!self.failed && strchr(";\r\n", *self.at)) return self.rule;
    zl_free(cx, self.rule);
    return NULL;
}

static uint64_t combine(operation operation, uint64_t left, uint64_t right) {
    switch (operation) {
    case OR: return left || right;
    case AND: return left && right;
    case EQUAL: return left == right;
    case UNEQUAL: return left != right;
    case AT_MOST: return left <= right;
    case AT_LEAST: return left >= right;
    case LESS: return left < right;
    case GREATER: return left > right;
    case ADD: return left + right;
    case SUBTRACT: return left - right;
    case MULTIPLY: return left * right;
    case DIVIDE: return right ? left / right : 0;
    default: return right ? left % right : 0;
    }
}

static uint64_t evaluate(const node *nodes, size_t index, uint64_t count) {
    const node *self = &nodes[index];
    if (self->operation == COUNT) return count;
    if (self->operation == NUMBER) return self->number;
    uint64_t first = evaluate(nodes, self->operands[0], count);
    if (self->operation == NOT) return !first;
    if (self->operation == CHOOSE) return evaluate(nodes, self->operands[first ? 1 : 2], count);
    return combine(self->operation, first, evaluate(nodes, self->operands[1], count));
}

uint64_t zl_plural_rule_apply(const zl_plural_rule *rule, uint64_t count) {
    return evaluate(rule->nodes, rule->count - 1, count);
}
