// PHP's grammar. Syntax errors list the tokens that the automaton expects, in the order declared here, so both the
// shape of the rules and that order can be seen by scripts.
%require "3.8"
%define api.pure full
%define api.prefix {zl_grammar_}
%define parse.error custom
%param {zl_lexer *lexer}
%expect 0

%code requires {
#include "syntax/lexer.h"
}

%code {
#include "syntax/actions.h"

#define YYMAXDEPTH 1000000

// A node with these children, and a list that starts with one or none.
#define NODE(kind, ...) \
    zl_make_node(lexer, ZL_NODE_##kind, ZL_COUNT_OF(((zl_node *[]){__VA_ARGS__})), (zl_node *[]){__VA_ARGS__})
#define EMPTY(kind) zl_make_node(lexer, ZL_NODE_##kind, 0, NULL)
#define FLAGGED(flags, kind, ...) zl_with_flags(NODE(kind, __VA_ARGS__), flags)
#define APPEND(list, item) zl_with_child(lexer, list, item)
#define MAGIC(name) zl_with_flags(EMPTY(MAGIC_CONSTANT), ZL_CONSTANT_##name)
#define DECLARE(node, flags, line, comment) zl_make_declaration(lexer, node, flags, line, comment)
#define CHECK() if (lexer->result.error.message) YYABORT

static int zl_grammar_lex(ZL_GRAMMAR_STYPE *value, zl_lexer *lexer);
static void zl_grammar_error(zl_lexer *lexer, const char *message);
}

%union {
    zl_node *node;
    zl_string *comment;
    zl_span span;
    uint32_t number;
}

%precedence T_THROW
%precedence ARROW_FUNCTION_BODY
%precedence T_INCLUDE T_INCLUDE_ONCE T_REQUIRE T_REQUIRE_ONCE
%left T_LOGICAL_OR
%left T_LOGICAL_XOR
%left T_LOGICAL_AND
%precedence T_PRINT
%precedence T_YIELD
%precedence T_DOUBLE_ARROW
%precedence T_YIELD_FROM
%precedence '='
%left '?' ':'
%right T_COALESCE
%left T_BOOLEAN_OR
%left T_BOOLEAN_AND
%left '|'
%left '^'
%left T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG
%nonassoc T_IS_EQUAL T_IS_NOT_EQUAL T_IS_IDENTICAL T_IS_NOT_IDENTICAL T_SPACESHIP
%nonassoc '<' T_IS_SMALLER_OR_EQUAL '>' T_IS_GREATER_OR_EQUAL
%left T_PIPE
%left '.'
%left T_SL T_SR
%left '+' '-'
%left '*' '/' '%'
%precedence '!'
%precedence T_INSTANCEOF
%precedence '~' '@'
%right T_POW
%precedence T_CLONE
%precedence T_NEW
%precedence WITHOUT_ELSE
%precedence T_ELSEIF
%precedence T_ELSE

// The numbers are those of PHP's T_* constants. A name in single quotes is the token's only spelling.
%token T_END 0 "end of file"
%token <node> T_LNUMBER 260 "integer"
%token <node> T_DNUMBER 261 "floating-point number"
%token <node> T_STRING 262 "identifier"
%token <node> T_NAME_FULLY_QUALIFIED 263 "fully qualified name"
%token <node> T_NAME_RELATIVE 264 "namespace-relative name"
%token <node> T_NAME_QUALIFIED 265 "namespaced name"
%token <node> T_VARIABLE 266 "variable"
%token <node> T_INLINE_HTML 267 "T_INLINE_HTML"
%token <node> T_ENCAPSED_AND_WHITESPACE 268 "string content"
%token <node> T_CONSTANT_ENCAPSED_STRING 269 "quoted string"
%token <node> T_STRING_VARNAME 270 "variable name"
%token <node> T_NUM_STRING 271 "number"
%token <span> T_INCLUDE 272 "'include'"
%token <span> T_INCLUDE_ONCE 273 "'include_once'"
%token <span> T_EVAL 274 "'eval'"
%token <span> T_REQUIRE 275 "'require'"
%token <span> T_REQUIRE_ONCE 276 "'require_once'"
%token <span> T_LOGICAL_OR 277 "'or'"
%token <span> T_LOGICAL_XOR 278 "'xor'"
%token <span> T_LOGICAL_AND 279 "'and'"
%token <span> T_PRINT 280 "'print'"
%token <span> T_YIELD 281 "'yield'"
%token <span> T_YIELD_FROM 282 "'yield from'"
%token <span> T_INSTANCEOF 283 "'instanceof'"
%token <span> T_NEW 284 "'new'"
%token <span> T_CLONE 285 "'clone'"
%token <span> T_EXIT 286 "'exit'"
%token <span> T_IF 287 "'if'"
%token <span> T_ELSEIF 288 "'elseif'"
%token <span> T_ELSE 289 "'else'"
%token <span> T_ENDIF 290 "'endif'"
%token <span> T_ECHO 291 "'echo'"
%token <span> T_DO 292 "'do'"
%token <span> T_WHILE 293 "'while'"
%token <span> T_ENDWHILE 294 "'endwhile'"
%token <span> T_FOR 295 "'for'"
%token <span> T_ENDFOR 296 "'endfor'"
%token <span> T_FOREACH 297 "'foreach'"
%token <span> T_ENDFOREACH 298 "'endforeach'"
%token <span> T_DECLARE 299 "'declare'"
%token <span> T_ENDDECLARE 300 "'enddeclare'"
%token <span> T_AS 301 "'as'"
%token <span> T_SWITCH 302 "'switch'"
%token <span> T_ENDSWITCH 303 "'endswitch'"
%token <span> T_CASE 304 "'case'"
%token <span> T_DEFAULT 305 "'default'"
%token <span> T_MATCH 306 "'match'"
%token <span> T_BREAK 307 "'break'"
%token <span> T_CONTINUE 308 "'continue'"
%token <span> T_GOTO 309 "'goto'"
%token <span> T_FUNCTION 310 "'function'"
%token <span> T_FN 311 "'fn'"
%token <span> T_CONST 312 "'const'"
%token <span> T_RETURN 313 "'return'"
%token <span> T_TRY 314 "'try'"
%token <span> T_CATCH 315 "'catch'"
%token <span> T_FINALLY 316 "'finally'"
%token <span> T_THROW 317 "'throw'"
%token <span> T_USE 318 "'use'"
%token <span> T_INSTEADOF 319 "'insteadof'"
%token <span> T_GLOBAL 320 "'global'"
%token <span> T_STATIC 321 "'static'"
%token <span> T_ABSTRACT 322 "'abstract'"
%token <span> T_FINAL 323 "'final'"
%token <span> T_PRIVATE 324 "'private'"
%token <span> T_PROTECTED 325 "'protected'"
%token <span> T_PUBLIC 326 "'public'"
%token <span> T_PRIVATE_SET 327 "'private(set)'"
%token <span> T_PROTECTED_SET 328 "'protected(set)'"
%token <span> T_PUBLIC_SET 329 "'public(set)'"
%token <span> T_READONLY 330 "'readonly'"
%token <span> T_VAR 331 "'var'"
%token <span> T_UNSET 332 "'unset'"
%token <span> T_ISSET 333 "'isset'"
%token <span> T_EMPTY 334 "'empty'"
%token <span> T_HALT_COMPILER 335 "'__halt_compiler'"
%token <span> T_CLASS 336 "'class'"
%token <span> T_TRAIT 337 "'trait'"
%token <span> T_INTERFACE 338 "'interface'"
%token <span> T_ENUM 339 "'enum'"
%token <span> T_EXTENDS 340 "'extends'"
%token <span> T_IMPLEMENTS 341 "'implements'"
%token <span> T_NAMESPACE 342 "'namespace'"
%token <span> T_LIST 343 "'list'"
%token <span> T_ARRAY 344 "'array'"
%token <span> T_CALLABLE 345 "'callable'"
%token <span> T_LINE 346 "'__LINE__'"
%token <span> T_FILE 347 "'__FILE__'"
%token <span> T_DIR 348 "'__DIR__'"
%token <span> T_CLASS_C 349 "'__CLASS__'"
%token <span> T_TRAIT_C 350 "'__TRAIT__'"
%token <span> T_METHOD_C 351 "'__METHOD__'"
%token <span> T_FUNC_C 352 "'__FUNCTION__'"
%token <span> T_PROPERTY_C 353 "'__PROPERTY__'"
%token <span> T_NS_C 354 "'__NAMESPACE__'"
%token T_ATTRIBUTE 355 "'#['"
%token T_PLUS_EQUAL 356 "'+='"
%token T_MINUS_EQUAL 357 "'-='"
%token T_MUL_EQUAL 358 "'*='"
%token T_DIV_EQUAL 359 "'/='"
%token T_CONCAT_EQUAL 360 "'.='"
%token T_MOD_EQUAL 361 "'%='"
%token T_AND_EQUAL 362 "'&='"
%token T_OR_EQUAL 363 "'|='"
%token T_XOR_EQUAL 364 "'^='"
%token T_SL_EQUAL 365 "'<<='"
%token T_SR_EQUAL 366 "'>>='"
%token T_COALESCE_EQUAL 367 "'??='"
%token T_BOOLEAN_OR 368 "'||'"
%token T_BOOLEAN_AND 369 "'&&'"
%token T_IS_EQUAL 370 "'=='"
%token T_IS_NOT_EQUAL 371 "'!='"
%token T_IS_IDENTICAL 372 "'==='"
%token T_IS_NOT_IDENTICAL 373 "'!=='"
%token T_IS_SMALLER_OR_EQUAL 374 "'<='"
%token T_IS_GREATER_OR_EQUAL 375 "'>='"
%token T_SPACESHIP 376 "'<=>'"
%token T_SL 377 "'<<'"
%token T_SR 378 "'>>'"
%token T_INC 379 "'++'"
%token T_DEC 380 "'--'"
%token T_INT_CAST 381 "'(int)'"
%token T_DOUBLE_CAST 382 "'(float)'"
%token T_STRING_CAST 383 "'(string)'"
%token T_ARRAY_CAST 384 "'(array)'"
%token T_OBJECT_CAST 385 "'(object)'"
%token T_BOOL_CAST 386 "'(bool)'"
%token T_UNSET_CAST 387 "'(unset)'"
%token T_VOID_CAST 388 "'(void)'"
%token T_OBJECT_OPERATOR 389 "'->'"
%token T_NULLSAFE_OBJECT_OPERATOR 390 "'?->'"
%token T_DOUBLE_ARROW 391 "'=>'"
%token T_COMMENT 392 "comment"
%token T_DOC_COMMENT 393 "doc comment"
%token T_OPEN_TAG 394 "open tag"
%token T_OPEN_TAG_WITH_ECHO 395 "'<?='"
%token T_CLOSE_TAG 396 "'?>'"
%token T_WHITESPACE 397 "whitespace"
%token T_START_HEREDOC 398 "heredoc start"
%token T_END_HEREDOC 399 "heredoc end"
%token T_DOLLAR_OPEN_CURLY_BRACES 400 "'${'"
%token T_CURLY_OPEN 401 "'{$'"
%token T_PAAMAYIM_NEKUDOTAYIM 402 "'::'"
%token T_NS_SEPARATOR 403 "'\\'"
%token T_ELLIPSIS 404 "'...'"
%token T_COALESCE 405 "'??'"
%token T_POW 406 "'**'"
%token T_POW_EQUAL 407 "'**='"
%token T_PIPE 408 "'|>'"
%token T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG 409 "'&'"
%token T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG 410 "ampersand"
%token T_BAD_CHARACTER 411 "invalid character"
%token ',' ']' '(' ')' ';' '{' '}' '[' '`' '"' '$'

%type <span> keyword plain_keyword
%type <comment> doc_comment
%type <number> line function fn returns_reference by_reference variadic enter_function import_kind
%type <number> class_modifiers class_modifier anonymous_modifiers modifier property_modifiers method_modifiers
%type <number> anonymous_modifier_list constant_modifiers parameter_modifiers hook_modifiers assignment_operator cast include arrow
%type <node> identifier name namespace_name import_name declared_namespace function_name
%type <node> attribute attribute_list attribute_group attributes
%type <node> top_statements top_statement top_declaration declaration statements inner_statement statement
%type <node> imports import group_imports group_import mixed_imports mixed_import definitions definition
%type <node> catches caught_classes caught_variable finally unset_variables global_variables global_variable
%type <node> static_variables static_variable echoed_expressions
%type <node> branches if_statement colon_branches colon_if_statement while_body for_body foreach_body declare_body
%type <node> foreach_target switch_body cases for_clause for_condition for_expressions for_expression
%type <node> function_declaration class_declaration parent interfaces parent_interfaces backing_type class_names
%type <node> parameters parameter_list attributed_parameter parameter
%type <node> optional_type type single_type union_member union intersection
%type <node> return_type result_type single_result_type result_union_member result_union result_intersection
%type <node> members member bare_member modifiers method_body properties property hooked_property hooks optional_hooks
%type <node> hook hook_parameters hook_body class_constants class_constant_definition case_value
%type <node> trait_rules trait_rule_list trait_rule trait_method qualified_trait_method
%type <node> arguments argument_list argument special_argument optional_arguments clone_arguments clone_argument_list
%type <node> expression optional_expression closure captures capture_list capture match_arms match_arm_list match_arm
%type <node> match_conditions anonymous_class new_with_arguments new_without_arguments call class_name class_reference
%type <node> shell_command scalar dereferenceable_scalar constant class_constant dereferenceable indexable callee
%type <node> variable callable_variable variable_name static_property class_variable member_name property_name
%type <node> elements element_list optional_element element template template_variable template_offset isset_list

%%

script: top_statements { lexer->result.tree = $1; } ;

// Names

plain_keyword
    : T_INCLUDE | T_INCLUDE_ONCE | T_EVAL | T_REQUIRE | T_REQUIRE_ONCE | T_LOGICAL_OR | T_LOGICAL_XOR | T_LOGICAL_AND
    | T_INSTANCEOF | T_NEW | T_CLONE | T_EXIT | T_IF | T_ELSEIF | T_ELSE | T_ENDIF | T_ECHO | T_DO | T_WHILE
    | T_ENDWHILE | T_FOR | T_ENDFOR | T_FOREACH | T_ENDFOREACH | T_DECLARE | T_ENDDECLARE | T_AS | T_TRY | T_CATCH
    | T_FINALLY | T_THROW | T_USE | T_INSTEADOF | T_GLOBAL | T_VAR | T_UNSET | T_ISSET | T_EMPTY | T_CONTINUE | T_GOTO
    | T_FUNCTION | T_CONST | T_RETURN | T_PRINT | T_YIELD | T_LIST | T_SWITCH | T_ENDSWITCH | T_CASE | T_DEFAULT
    | T_BREAK | T_ARRAY | T_CALLABLE | T_EXTENDS | T_IMPLEMENTS | T_NAMESPACE | T_TRAIT | T_INTERFACE | T_CLASS
    | T_CLASS_C | T_TRAIT_C | T_FUNC_C | T_METHOD_C | T_LINE | T_FILE | T_DIR | T_NS_C | T_FN | T_MATCH | T_ENUM
    | T_PROPERTY_C
    ;

keyword: plain_keyword | T_STATIC | T_ABSTRACT | T_FINAL | T_PRIVATE | T_PROTECTED | T_PUBLIC | T_READONLY ;

identifier
    : T_STRING
    | keyword { $$ = zl_keyword_as_identifier(lexer, $1); CHECK(); }
    ;

name
    : T_STRING { $$ = zl_as_name($1, ZL_NAME_PLAIN); }
    | T_NAME_QUALIFIED { $$ = zl_as_name($1, ZL_NAME_PLAIN); }
    | T_NAME_FULLY_QUALIFIED { $$ = zl_as_name($1, ZL_NAME_FULLY_QUALIFIED); }
    | T_NAME_RELATIVE { $$ = zl_as_name($1, ZL_NAME_RELATIVE); }
    ;

declared_namespace: identifier | T_NAME_QUALIFIED ;
namespace_name: T_STRING | T_NAME_QUALIFIED ;
import_name: namespace_name | T_NAME_FULLY_QUALIFIED ;

function_name
    : T_STRING
    | T_READONLY { $$ = zl_keyword_as_identifier(lexer, $1); }
    ;

class_name
    : T_STATIC { $$ = zl_make_name(lexer, ZL_STR("static"), ZL_NAME_PLAIN); }
    | name
    ;

class_names
    : class_name { $$ = NODE(LIST, $1); }
    | class_names ',' class_name { $$ = APPEND($1, $3); }
    ;

// Small parts

ampersand: T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG | T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG ;
optional_comma: %empty | ',' ;
line: %empty { $$ = lexer->line; } ;
doc_comment: %empty { $$ = lexer->doc_comment; lexer->doc_comment = NULL; } ;
forget_comment: %empty { lexer->doc_comment = NULL; } ;
enter_function: %empty { $$ = lexer->function_flags; lexer->function_flags = 0; } ;
function: T_FUNCTION { $$ = lexer->line; } ;
fn: T_FN { $$ = lexer->line; } ;

returns_reference
    : %empty { $$ = 0; }
    | ampersand { $$ = ZL_FUNCTION_RETURNS_REFERENCE; }
    ;

// Attributes

attribute
    : class_name { $$ = NODE(ATTRIBUTE, $1, NULL); }
    | class_name arguments { $$ = NODE(ATTRIBUTE, $1, $2); }
    ;

attribute_list
    : attribute { $$ = NODE(LIST, $1); }
    | attribute_list ',' attribute { $$ = APPEND($1, $3); }
    ;

// A closure among the arguments must not take the comment of what the attribute is on.
attribute_group: T_ATTRIBUTE doc_comment attribute_list optional_comma ']' { $$ = $3; lexer->doc_comment = $2; } ;

attributes
    : attribute_group { $$ = NODE(LIST, $1); }
    | attributes attribute_group { $$ = APPEND($1, $2); }
    ;

// The top level

top_statements
    : %empty { $$ = EMPTY(LIST); }
    | top_statements top_statement { $$ = APPEND($1, $2); }
    ;

declaration: function_declaration | class_declaration ;

top_declaration
    : declaration
    | T_CONST definitions ';' { $$ = NODE(CONSTANTS, $2, NULL, NULL); }
    ;

top_statement
    : statement
    | top_declaration
    | attributes top_declaration { $$ = zl_with_attributes($2, $1); }
    | T_HALT_COMPILER '(' ')' ';' { $$ = NODE(HALT_COMPILER, zl_halt_lexer(lexer)); }
    | T_NAMESPACE declared_namespace ';' forget_comment { $$ = NODE(NAMESPACE, $2, NULL); }
    | T_NAMESPACE declared_namespace forget_comment '{' top_statements '}' { $$ = NODE(NAMESPACE, $2, $5); }
    | T_NAMESPACE forget_comment '{' top_statements '}' { $$ = NODE(NAMESPACE, NULL, $4); }
    | T_USE imports ';' { $$ = zl_with_import_kind($2, ZL_SYMBOL_CLASS); }
    | T_USE import_kind imports ';' { $$ = zl_with_import_kind($3, $2); }
    | T_USE import_name T_NS_SEPARATOR '{' mixed_imports optional_comma '}' ';'
        { $$ = zl_with_import_prefix(lexer, $5, $2); }
    | T_USE import_kind import_name T_NS_SEPARATOR '{' group_imports optional_comma '}' ';'
        { $$ = zl_with_import_prefix(lexer, zl_with_import_kind($6, $2), $3); }
    ;

import_kind
    : T_FUNCTION { $$ = ZL_SYMBOL_FUNCTION; }
    | T_CONST { $$ = ZL_SYMBOL_CONSTANT; }
    ;

imports
    : import { $$ = NODE(USE, $1); }
    | imports ',' import { $$ = APPEND($1, $3); }
    ;

import
    : import_name { $$ = NODE(IMPORT, $1, NULL); }
    | import_name T_AS T_STRING { $$ = NODE(IMPORT, $1, $3); }
    ;

group_imports
    : group_import { $$ = NODE(USE, $1); }
    | group_imports ',' group_import { $$ = APPEND($1, $3); }
    ;

group_import
    : namespace_name { $$ = NODE(IMPORT, $1, NULL); }
    | namespace_name T_AS T_STRING { $$ = NODE(IMPORT, $1, $3); }
    ;

mixed_imports
    : mixed_import { $$ = NODE(USE, $1); }
    | mixed_imports ',' mixed_import { $$ = APPEND($1, $3); }
    ;

mixed_import
    : group_import { $$ = zl_with_flags($1, ZL_SYMBOL_CLASS); }
    | import_kind group_import { $$ = zl_with_flags($2, $1); }
    ;

definitions
    : definition { $$ = NODE(LIST, $1); }
    | definitions ',' definition { $$ = APPEND($1, $3); }
    ;

definition: T_STRING '=' expression doc_comment { $$ = zl_with_comment(NODE(DEFINITION, $1, $3, NULL), $4); } ;

// Statements

statements
    : %empty { $$ = EMPTY(LIST); }
    | statements inner_statement { $$ = APPEND($1, $2); }
    ;

inner_statement
    : statement
    | declaration
    | attributes declaration { $$ = zl_with_attributes($2, $1); }
    | T_HALT_COMPILER '(' ')' ';' {
        $$ = NULL;
        zl_syntax_error(lexer, ZL_E_COMPILE_ERROR, lexer->line,
                        "__HALT_COMPILER() can only be used from the outermost scope");
        YYABORT;
    }
    ;

statement
    : '{' statements '}' { $$ = $2; }
    | if_statement
    | colon_if_statement
    | T_WHILE '(' expression ')' while_body { $$ = NODE(WHILE, $3, $5); }
    | T_DO statement T_WHILE '(' expression ')' ';' { $$ = NODE(DO_WHILE, $2, $5); }
    | T_FOR '(' for_clause ';' for_condition ';' for_clause ')' for_body { $$ = NODE(FOR, $3, $5, $7, $9); }
    | T_FOREACH '(' expression T_AS foreach_target ')' foreach_body { $$ = zl_make_foreach(lexer, $3, $5, NULL, $7); }
    | T_FOREACH '(' expression T_AS foreach_target T_DOUBLE_ARROW foreach_target ')' foreach_body
        { $$ = zl_make_foreach(lexer, $3, $7, $5, $9); }
    | T_SWITCH '(' expression ')' switch_body { $$ = NODE(SWITCH, $3, $5); }
    | T_BREAK optional_expression ';' { $$ = NODE(BREAK, $2); }
    | T_CONTINUE optional_expression ';' { $$ = NODE(CONTINUE, $2); }
    | T_RETURN optional_expression ';' { $$ = NODE(RETURN, $2); }
    | T_GLOBAL global_variables ';' { $$ = zl_lone_or_list($2); }
    | T_STATIC static_variables ';' { $$ = zl_lone_or_list($2); }
    | T_ECHO echoed_expressions ';' { $$ = zl_lone_or_list($2); }
    | T_UNSET '(' unset_variables optional_comma ')' ';' { $$ = zl_lone_or_list($3); }
    | T_INLINE_HTML { $$ = NODE(ECHO, $1); }
    | expression ';'
    | T_VOID_CAST expression ';' { $$ = NODE(VOID_CAST, $2); }
    | T_DECLARE '(' definitions ')' declare_body { $$ = NODE(DECLARE, $3, $5); }
    | T_TRY '{' statements '}' catches finally { $$ = NODE(TRY, $3, $5, $6); }
    | T_GOTO T_STRING ';' { $$ = NODE(GOTO, $2); }
    | T_STRING ':' { $$ = NODE(LABEL, $1); }
    | ';' { $$ = NULL; }
    ;

branches
    : T_IF '(' expression ')' statement { $$ = NODE(BRANCH, $3, $5); $$ = NODE(IF, $$); }
    | branches T_ELSEIF '(' expression ')' statement { $$ = APPEND($1, NODE(BRANCH, $4, $6)); }
    ;

if_statement
    : branches %prec WITHOUT_ELSE
    | branches T_ELSE statement { $$ = APPEND($1, NODE(BRANCH, NULL, $3)); }
    ;

colon_branches
    : T_IF '(' expression ')' ':' statements { $$ = NODE(BRANCH, $3, $6); $$ = NODE(IF, $$); }
    | colon_branches T_ELSEIF '(' expression ')' ':' statements { $$ = APPEND($1, NODE(BRANCH, $4, $7)); }
    ;

colon_if_statement
    : colon_branches T_ENDIF ';'
    | colon_branches T_ELSE ':' statements T_ENDIF ';' { $$ = APPEND($1, NODE(BRANCH, NULL, $4)); }
    ;

while_body: statement | ':' statements T_ENDWHILE ';' { $$ = $2; } ;
for_body: statement | ':' statements T_ENDFOR ';' { $$ = $2; } ;
foreach_body: statement | ':' statements T_ENDFOREACH ';' { $$ = $2; } ;
declare_body: statement | ':' statements T_ENDDECLARE ';' { $$ = $2; } ;

for_clause: %empty { $$ = NULL; } | for_expressions ;

for_condition
    : %empty { $$ = NULL; }
    | expression { $$ = NODE(LIST, $1); }
    | for_expressions ',' expression { $$ = APPEND($1, $3); }
    ;

for_expressions
    : expression { $$ = NODE(LIST, $1); }
    | for_expression { $$ = NODE(LIST, $1); }
    | for_expressions ',' expression { $$ = APPEND($1, $3); }
    | for_expressions ',' for_expression { $$ = APPEND($1, $3); }
    ;

for_expression: T_VOID_CAST expression { $$ = NODE(VOID_CAST, $2); } ;

// An ELEMENT stands for the ampersand until the loop's node is made.
foreach_target
    : variable
    | ampersand variable { $$ = NODE(ELEMENT, $2, NULL); }
    | T_LIST '(' elements ')' { $$ = zl_with_flags($3, ZL_ARRAY_LIST); }
    | '[' elements ']' { $$ = $2; }
    ;

switch_body
    : '{' cases '}' { $$ = $2; }
    | '{' ';' cases '}' { $$ = $3; }
    | ':' cases T_ENDSWITCH ';' { $$ = $2; }
    | ':' ';' cases T_ENDSWITCH ';' { $$ = $3; }
    ;

cases
    : %empty { $$ = EMPTY(LIST); }
    | cases T_CASE expression case_separator statements { $$ = APPEND($1, NODE(BRANCH, $3, $5)); }
    | cases T_DEFAULT case_separator statements { $$ = APPEND($1, NODE(BRANCH, NULL, $4)); }
    ;

case_separator
    : ':'
    | ';' {
        zl_syntax_warning(lexer, ZL_E_DEPRECATED, lexer->line,
                          "Case statements followed by a semicolon (;) are deprecated, use a colon (:) instead");
    }
    ;

catches
    : %empty { $$ = EMPTY(LIST); }
    | catches T_CATCH '(' caught_classes caught_variable ')' '{' statements '}'
        { $$ = APPEND($1, NODE(CATCH, $4, $5, $8)); }
    ;

caught_classes
    : class_name { $$ = NODE(LIST, $1); }
    | caught_classes '|' class_name { $$ = APPEND($1, $3); }
    ;

caught_variable: %empty { $$ = NULL; } | T_VARIABLE ;

finally
    : %empty { $$ = NULL; }
    | T_FINALLY '{' statements '}' { $$ = $3; }
    ;

unset_variables
    : variable { $$ = NODE(UNSET, $1); $$ = NODE(LIST, $$); }
    | unset_variables ',' variable { $$ = APPEND($1, NODE(UNSET, $3)); }
    ;

global_variables
    : global_variable { $$ = NODE(LIST, $1); }
    | global_variables ',' global_variable { $$ = APPEND($1, $3); }
    ;

global_variable: variable_name { $$ = NODE(VARIABLE, $1); $$ = NODE(GLOBAL, $$); } ;

static_variables
    : static_variable { $$ = NODE(LIST, $1); }
    | static_variables ',' static_variable { $$ = APPEND($1, $3); }
    ;

static_variable
    : T_VARIABLE { $$ = NODE(STATIC, $1, NULL); }
    | T_VARIABLE '=' expression { $$ = NODE(STATIC, $1, $3); }
    ;

echoed_expressions
    : expression { $$ = NODE(ECHO, $1); $$ = NODE(LIST, $$); }
    | echoed_expressions ',' expression { $$ = APPEND($1, NODE(ECHO, $3)); }
    ;

// Functions

function_declaration
    : function returns_reference function_name doc_comment '(' parameters ')' return_type enter_function
      '{' statements '}'
        { $$ = DECLARE(NODE(FUNCTION, $3, $6, NULL, $11, $8, NULL), $2 | zl_leave_function(lexer, $9), $1, $4); }
    ;

closure
    : function returns_reference doc_comment '(' parameters ')' captures return_type enter_function '{' statements '}'
        { $$ = DECLARE(NODE(CLOSURE, NULL, $5, $7, $11, $8, NULL), $2 | zl_leave_function(lexer, $9), $1, $3); }
    | fn returns_reference doc_comment '(' parameters ')' return_type T_DOUBLE_ARROW enter_function expression
      %prec ARROW_FUNCTION_BODY {
        $$ = NODE(ARROW_FUNCTION, NULL, $5, NULL, $10, $7, NULL);
        DECLARE($$, $2 | zl_leave_function(lexer, $9), $1, $3);
    }
    ;

captures
    : %empty { $$ = NULL; }
    | T_USE '(' capture_list optional_comma ')' { $$ = $3; }
    ;

capture_list
    : capture { $$ = NODE(LIST, $1); }
    | capture_list ',' capture { $$ = APPEND($1, $3); }
    ;

capture
    : T_VARIABLE { $$ = NODE(CAPTURE, $1); }
    | ampersand T_VARIABLE { $$ = FLAGGED(ZL_NODE_BY_REFERENCE, CAPTURE, $2); }
    ;

parameters
    : %empty { $$ = EMPTY(LIST); }
    | parameter_list optional_comma
    ;

parameter_list
    : attributed_parameter { $$ = NODE(LIST, $1); }
    | parameter_list ',' attributed_parameter { $$ = APPEND($1, $3); }
    ;

attributed_parameter
    : parameter
    | attributes parameter { $$ = zl_with_attributes($2, $1); }
    ;

parameter
    : parameter_modifiers optional_type by_reference variadic T_VARIABLE doc_comment optional_hooks
        { $$ = DECLARE(NODE(PARAMETER, $5, $2, NULL, NULL, $7), $1 | $3 | $4, ($2 ? $2 : $5)->line, $6); }
    | parameter_modifiers optional_type by_reference variadic T_VARIABLE doc_comment '=' expression optional_hooks
        { $$ = DECLARE(NODE(PARAMETER, $5, $2, $8, NULL, $9), $1 | $3 | $4, ($2 ? $2 : $5)->line, $6); }
    ;

by_reference
    : %empty { $$ = 0; }
    | T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG { $$ = ZL_NODE_BY_REFERENCE; }
    ;

variadic
    : %empty { $$ = 0; }
    | T_ELLIPSIS { $$ = ZL_NODE_VARIADIC; }
    ;

// Types. Only a result's may be `static`, which elsewhere would clash with the modifier.

optional_type: %empty { $$ = NULL; } | type ;

type
    : single_type
    | '?' single_type { $$ = NODE(NULLABLE_TYPE, $2); }
    | union
    | intersection
    ;

single_type
    : T_ARRAY { $$ = zl_make_name(lexer, ZL_STR("array"), ZL_NAME_PLAIN); }
    | T_CALLABLE { $$ = zl_make_name(lexer, ZL_STR("callable"), ZL_NAME_PLAIN); }
    | name
    ;

union_member: single_type | '(' intersection ')' { $$ = $2; } ;

union
    : union_member '|' union_member { $$ = NODE(UNION_TYPE, $1, $3); }
    | union '|' union_member { $$ = APPEND($1, $3); }
    ;

intersection
    : single_type T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG single_type { $$ = NODE(INTERSECTION_TYPE, $1, $3); }
    | intersection T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG single_type { $$ = APPEND($1, $3); }
    ;

return_type
    : %empty { $$ = NULL; }
    | ':' result_type { $$ = $2; }
    ;

result_type
    : single_result_type
    | '?' single_result_type { $$ = NODE(NULLABLE_TYPE, $2); }
    | result_union
    | result_intersection
    ;

single_result_type
    : single_type
    | T_STATIC { $$ = zl_make_name(lexer, ZL_STR("static"), ZL_NAME_PLAIN); }
    ;

result_union_member: single_result_type | '(' result_intersection ')' { $$ = $2; } ;

result_union
    : result_union_member '|' result_union_member { $$ = NODE(UNION_TYPE, $1, $3); }
    | result_union '|' result_union_member { $$ = APPEND($1, $3); }
    ;

result_intersection
    : single_result_type T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG single_result_type
        { $$ = NODE(INTERSECTION_TYPE, $1, $3); }
    | result_intersection T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG single_result_type { $$ = APPEND($1, $3); }
    ;

// Classes

class_declaration
    : T_CLASS line T_STRING parent interfaces doc_comment '{' members '}'
        { $$ = DECLARE(NODE(CLASS, $3, $4, $5, $8, NULL, NULL), 0, $2, $6); }
    | class_modifiers T_CLASS line T_STRING parent interfaces doc_comment '{' members '}'
        { $$ = DECLARE(NODE(CLASS, $4, $5, $6, $9, NULL, NULL), $1, $3, $7); }
    | T_TRAIT line T_STRING doc_comment '{' members '}'
        { $$ = DECLARE(NODE(CLASS, $3, NULL, NULL, $6, NULL, NULL), ZL_CLASS_TRAIT, $2, $4); }
    | T_INTERFACE line T_STRING parent_interfaces doc_comment '{' members '}'
        { $$ = DECLARE(NODE(CLASS, $3, NULL, $4, $7, NULL, NULL), ZL_CLASS_INTERFACE, $2, $5); }
    | T_ENUM line T_STRING backing_type interfaces doc_comment '{' members '}'
        { $$ = DECLARE(NODE(CLASS, $3, NULL, $5, $8, NULL, $4), ZL_CLASS_ENUM | ZL_FINAL, $2, $6); }
    ;

// Gives a NEW.
anonymous_class
    : anonymous_modifiers T_CLASS line optional_arguments parent interfaces doc_comment '{' members '}' {
        $$ = DECLARE(NODE(CLASS, NULL, $5, $6, $9, NULL, NULL), ZL_CLASS_ANONYMOUS | $1, $3, $7);
        $$ = NODE(NEW, $$, $4);
    }
    ;

class_modifiers
    : class_modifier
    | class_modifiers class_modifier { $$ = zl_add_modifier(lexer, $1, $2, ZL_MODIFIES_CLASS); CHECK(); }
    ;

anonymous_modifiers: %empty { $$ = 0; } | anonymous_modifier_list ;

anonymous_modifier_list
    : class_modifier { $$ = zl_add_modifier(lexer, 0, $1, ZL_MODIFIES_ANONYMOUS_CLASS); CHECK(); }
    | anonymous_modifier_list class_modifier
        { $$ = zl_add_modifier(lexer, $1, $2, ZL_MODIFIES_ANONYMOUS_CLASS); CHECK(); }
    ;

class_modifier
    : T_ABSTRACT { $$ = ZL_ABSTRACT; }
    | T_FINAL { $$ = ZL_FINAL; }
    | T_READONLY { $$ = ZL_READONLY; }
    ;

parent: %empty { $$ = NULL; } | T_EXTENDS class_name { $$ = $2; } ;
interfaces: %empty { $$ = NULL; } | T_IMPLEMENTS class_names { $$ = $2; } ;
parent_interfaces: %empty { $$ = NULL; } | T_EXTENDS class_names { $$ = $2; } ;
backing_type: %empty { $$ = NULL; } | ':' result_type { $$ = $2; } ;

members
    : %empty { $$ = EMPTY(LIST); }
    | members member { $$ = APPEND($1, $2); }
    ;

member
    : bare_member
    | attributes bare_member { $$ = zl_with_attributes($2, $1); }
    | T_USE class_names trait_rules { $$ = NODE(TRAIT_USE, $2, $3); }
    ;

bare_member
    : property_modifiers optional_type properties ';' { $$ = FLAGGED($1, PROPERTIES, $3, NULL, $2); }
    | property_modifiers optional_type hooked_property { $$ = NODE(LIST, $3); $$ = FLAGGED($1, PROPERTIES, $$, NULL, $2); }
    | constant_modifiers T_CONST class_constants ';' { $$ = FLAGGED($1, CONSTANTS, $3, NULL, NULL); }
    | constant_modifiers T_CONST result_type class_constants ';' { $$ = FLAGGED($1, CONSTANTS, $4, NULL, $3); }
    | method_modifiers function returns_reference identifier doc_comment '(' parameters ')' return_type enter_function
      method_body
        { $$ = DECLARE(NODE(METHOD, $4, $7, NULL, $11, $9, NULL), $1 | $3 | zl_leave_function(lexer, $10), $2, $5); }
    | T_CASE doc_comment identifier case_value ';' { $$ = zl_with_comment(NODE(ENUM_CASE, $3, $4, NULL), $2); }
    ;

method_body
    : ';' { $$ = NULL; }
    | '{' statements '}' { $$ = $2; }
    ;

case_value: %empty { $$ = NULL; } | '=' expression { $$ = $2; } ;

modifier
    : T_PUBLIC { $$ = ZL_PUBLIC; }
    | T_PROTECTED { $$ = ZL_PROTECTED; }
    | T_PRIVATE { $$ = ZL_PRIVATE; }
    | T_PUBLIC_SET { $$ = ZL_PUBLIC_SET; }
    | T_PROTECTED_SET { $$ = ZL_PROTECTED_SET; }
    | T_PRIVATE_SET { $$ = ZL_PRIVATE_SET; }
    | T_STATIC { $$ = ZL_STATIC; }
    | T_ABSTRACT { $$ = ZL_ABSTRACT; }
    | T_FINAL { $$ = ZL_FINAL; }
    | T_READONLY { $$ = ZL_READONLY; }
    ;

modifiers
    : modifier { $$ = NODE(LIST, zl_node_literal(lexer->arena, lexer->line, zl_int($1))); }
    | modifiers modifier { $$ = APPEND($1, zl_node_literal(lexer->arena, lexer->line, zl_int($2))); }
    ;

property_modifiers
    : T_VAR { $$ = ZL_PUBLIC; }
    | modifiers { $$ = zl_join_modifiers(lexer, $1, ZL_MODIFIES_PROPERTY); CHECK(); }
    ;

method_modifiers
    : %empty { $$ = ZL_PUBLIC; }
    | modifiers { $$ = zl_public_by_default(zl_join_modifiers(lexer, $1, ZL_MODIFIES_METHOD)); CHECK(); }
    ;

constant_modifiers
    : %empty { $$ = ZL_PUBLIC; }
    | modifiers { $$ = zl_public_by_default(zl_join_modifiers(lexer, $1, ZL_MODIFIES_CONSTANT)); CHECK(); }
    ;

parameter_modifiers
    : %empty { $$ = 0; }
    | modifiers { $$ = zl_join_modifiers(lexer, $1, ZL_MODIFIES_PARAMETER); CHECK(); }
    ;

hook_modifiers
    : %empty { $$ = 0; }
    | modifiers { $$ = zl_join_modifiers(lexer, $1, ZL_MODIFIES_HOOK); CHECK(); }
    ;

properties
    : property { $$ = NODE(LIST, $1); }
    | properties ',' property { $$ = APPEND($1, $3); }
    ;

property
    : T_VARIABLE doc_comment { $$ = zl_with_comment(NODE(DEFINITION, $1, NULL, NULL), $2); }
    | T_VARIABLE '=' expression doc_comment { $$ = zl_with_comment(NODE(DEFINITION, $1, $3, NULL), $4); }
    ;

hooked_property
    : T_VARIABLE doc_comment '{' hooks '}' { $$ = zl_with_comment(NODE(DEFINITION, $1, NULL, $4), $2); }
    | T_VARIABLE '=' expression doc_comment '{' hooks '}' { $$ = zl_with_comment(NODE(DEFINITION, $1, $3, $6), $4); }
    ;

optional_hooks: %empty { $$ = NULL; } | '{' hooks '}' { $$ = $2; } ;

hooks
    : %empty { $$ = EMPTY(LIST); }
    | hooks hook { $$ = APPEND($1, $2); }
    | hooks attributes hook { $$ = APPEND($1, zl_with_attributes($3, $2)); }
    ;

hook
    : hook_modifiers returns_reference T_STRING doc_comment line hook_parameters enter_function hook_body
        { $$ = DECLARE(NODE(HOOK, $3, $6, NULL, $8, NULL, NULL), $1 | $2 | zl_leave_function(lexer, $7), $5, $4); }
    ;

hook_parameters: %empty { $$ = NULL; } | '(' parameters ')' { $$ = $2; } ;
hook_body: method_body | T_DOUBLE_ARROW expression ';' { $$ = $2; } ;

class_constants
    : class_constant_definition { $$ = NODE(LIST, $1); }
    | class_constants ',' class_constant_definition { $$ = APPEND($1, $3); }
    ;

class_constant_definition
    : definition
    | keyword '=' expression doc_comment {
        $$ = zl_keyword_as_identifier(lexer, $1);
        $$ = zl_with_comment(NODE(DEFINITION, $$, $3, NULL), $4);
        CHECK();
    }
    ;

trait_rules
    : ';' { $$ = NULL; }
    | '{' '}' { $$ = NULL; }
    | '{' trait_rule_list '}' { $$ = $2; }
    ;

trait_rule_list
    : trait_rule ';' { $$ = NODE(LIST, $1); }
    | trait_rule_list trait_rule ';' { $$ = APPEND($1, $2); }
    ;

trait_rule
    : qualified_trait_method T_INSTEADOF class_names { $$ = NODE(TRAIT_PRECEDENCE, $1->child[0], $1->child[1], $3); }
    | trait_method T_AS T_STRING { $$ = $1; $$->child[2] = $3; }
    | trait_method T_AS plain_keyword { $$ = $1; $$->child[2] = zl_keyword_as_identifier(lexer, $3); CHECK(); }
    | trait_method T_AS modifier
        { $$ = zl_with_flags($1, zl_add_modifier(lexer, 0, $3, ZL_MODIFIES_METHOD)); CHECK(); }
    | trait_method T_AS modifier identifier
        { $$ = zl_with_flags($1, zl_add_modifier(lexer, 0, $3, ZL_MODIFIES_METHOD)); $$->child[2] = $4; CHECK(); }
    ;

trait_method
    : identifier { $$ = NODE(TRAIT_ALIAS, NULL, $1, NULL); }
    | qualified_trait_method
    ;

qualified_trait_method: class_name T_PAAMAYIM_NEKUDOTAYIM identifier { $$ = NODE(TRAIT_ALIAS, $1, $3, NULL); } ;

// Calls

arguments
    : '(' ')' { $$ = zl_ending_here(lexer, EMPTY(LIST)); }
    | '(' argument_list optional_comma ')' { $$ = zl_ending_here(lexer, $2); }
    | '(' T_ELLIPSIS ')' { $$ = zl_ending_here(lexer, EMPTY(CALLABLE_MARKER)); }
    ;

optional_arguments: %empty { $$ = zl_ending_here(lexer, EMPTY(LIST)); } | arguments ;

argument_list
    : argument { $$ = NODE(LIST, $1); }
    | argument_list ',' argument { $$ = APPEND($1, $3); }
    ;

argument: expression | special_argument ;

special_argument
    : identifier ':' expression { $$ = NODE(NAMED_ARGUMENT, $1, $3); }
    | T_ELLIPSIS expression { $$ = NODE(SPREAD, $2); }
    ;

// All but one plain argument, since `clone ($a)->b` is the operator.
clone_arguments
    : '(' ')' { $$ = EMPTY(LIST); }
    | '(' expression ',' ')' { $$ = NODE(LIST, $2); }
    | '(' clone_argument_list optional_comma ')' { $$ = $2; }
    | '(' T_ELLIPSIS ')' { $$ = EMPTY(CALLABLE_MARKER); }
    ;

clone_argument_list
    : special_argument { $$ = NODE(LIST, $1); }
    | expression ',' argument { $$ = NODE(LIST, $1, $3); }
    | clone_argument_list ',' argument { $$ = APPEND($1, $3); }
    ;

call
    : name arguments { $$ = NODE(CALL, $1, $2); }
    | T_READONLY arguments { $$ = zl_as_name(zl_keyword_as_identifier(lexer, $1), ZL_NAME_PLAIN); $$ = NODE(CALL, $$, $2); }
    | class_name T_PAAMAYIM_NEKUDOTAYIM member_name arguments { $$ = NODE(STATIC_CALL, $1, $3, $4); }
    | dereferenceable T_PAAMAYIM_NEKUDOTAYIM member_name arguments { $$ = NODE(STATIC_CALL, $1, $3, $4); }
    | callee line arguments { $$ = NODE(CALL, $1, $3); $$->line = $2; }
    ;

callee
    : callable_variable
    | '(' expression ')' { $$ = $2; $$->parenthesized = true; }
    | dereferenceable_scalar
    | new_with_arguments
    ;

new_with_arguments
    : T_NEW class_reference arguments { $$ = NODE(NEW, $2, $3); }
    | T_NEW anonymous_class { $$ = $2; }
    | T_NEW attributes anonymous_class { $$ = $3; zl_with_attributes($3->child[0], $2); }
    ;

new_without_arguments: T_NEW class_reference { $$ = zl_ending_here(lexer, EMPTY(LIST)); $$ = NODE(NEW, $2, $$); } ;

class_reference
    : class_name
    | class_variable
    | '(' expression ')' { $$ = $2; }
    ;

// Expressions

optional_expression: %empty { $$ = NULL; } | expression ;

expression
    : variable
    | scalar
    | new_with_arguments
    | new_without_arguments
    | '(' expression ')' { $$ = $2; $$->parenthesized = true; }
    | T_LIST '(' elements ')' '=' expression { $$ = NODE(ASSIGN, zl_with_flags($3, ZL_ARRAY_LIST), $6); }
    | '[' elements ']' '=' expression { $$ = NODE(ASSIGN, $2, $5); }
    | variable '=' expression { $$ = NODE(ASSIGN, $1, $3); }
    | variable '=' ampersand variable { $$ = NODE(ASSIGN_REFERENCE, $1, $4); }
    | variable assignment_operator expression %prec '=' { $$ = FLAGGED($2, ASSIGN_OPERATION, $1, $3); }
    | variable T_COALESCE_EQUAL expression %prec '=' { $$ = NODE(ASSIGN_COALESCE, $1, $3); }
    | variable T_INC { $$ = FLAGGED(ZL_NODE_POSTFIX, STEP, $1); }
    | variable T_DEC { $$ = FLAGGED(ZL_NODE_POSTFIX | ZL_NODE_DECREMENT, STEP, $1); }
    | T_INC variable { $$ = NODE(STEP, $2); }
    | T_DEC variable { $$ = FLAGGED(ZL_NODE_DECREMENT, STEP, $2); }
    | expression T_BOOLEAN_OR expression { $$ = NODE(OR, $1, $3); }
    | expression T_BOOLEAN_AND expression { $$ = NODE(AND, $1, $3); }
    | expression T_LOGICAL_OR expression { $$ = NODE(OR, $1, $3); }
    | expression T_LOGICAL_AND expression { $$ = NODE(AND, $1, $3); }
    | expression T_LOGICAL_XOR expression { $$ = NODE(XOR, $1, $3); }
    | expression '|' expression { $$ = FLAGGED(ZL_BIT_OR, BINARY, $1, $3); }
    | expression '^' expression { $$ = FLAGGED(ZL_BIT_XOR, BINARY, $1, $3); }
    | expression T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG expression { $$ = FLAGGED(ZL_BIT_AND, BINARY, $1, $3); }
    | expression T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG expression { $$ = FLAGGED(ZL_BIT_AND, BINARY, $1, $3); }
    | expression '.' expression { $$ = FLAGGED(ZL_CONCAT, BINARY, $1, $3); }
    | expression '+' expression { $$ = FLAGGED(ZL_ADD, BINARY, $1, $3); }
    | expression '-' expression { $$ = FLAGGED(ZL_SUBTRACT, BINARY, $1, $3); }
    | expression '*' expression { $$ = FLAGGED(ZL_MULTIPLY, BINARY, $1, $3); }
    | expression '/' expression { $$ = FLAGGED(ZL_DIVIDE, BINARY, $1, $3); }
    | expression '%' expression { $$ = FLAGGED(ZL_MODULO, BINARY, $1, $3); }
    | expression T_POW expression { $$ = FLAGGED(ZL_POWER, BINARY, $1, $3); }
    | expression T_SL expression { $$ = FLAGGED(ZL_SHIFT_LEFT, BINARY, $1, $3); }
    | expression T_SR expression { $$ = FLAGGED(ZL_SHIFT_RIGHT, BINARY, $1, $3); }
    | expression T_IS_IDENTICAL expression { $$ = FLAGGED(ZL_IDENTICAL, COMPARE, $1, $3); }
    | expression T_IS_NOT_IDENTICAL expression { $$ = FLAGGED(ZL_NOT_IDENTICAL, COMPARE, $1, $3); }
    | expression T_IS_EQUAL expression { $$ = FLAGGED(ZL_EQUAL, COMPARE, $1, $3); }
    | expression T_IS_NOT_EQUAL expression { $$ = FLAGGED(ZL_NOT_EQUAL, COMPARE, $1, $3); }
    | expression '<' expression { $$ = FLAGGED(ZL_LESS, COMPARE, $1, $3); }
    | expression T_IS_SMALLER_OR_EQUAL expression { $$ = FLAGGED(ZL_LESS_OR_EQUAL, COMPARE, $1, $3); }
    | expression '>' expression { $$ = FLAGGED(ZL_GREATER, COMPARE, $1, $3); }
    | expression T_IS_GREATER_OR_EQUAL expression { $$ = FLAGGED(ZL_GREATER_OR_EQUAL, COMPARE, $1, $3); }
    | expression T_SPACESHIP expression { $$ = FLAGGED(ZL_SPACESHIP, COMPARE, $1, $3); }
    | expression T_PIPE expression { $$ = NODE(PIPE, $1, $3); }
    | expression T_COALESCE expression { $$ = NODE(COALESCE, $1, $3); }
    | expression T_INSTANCEOF class_reference { $$ = NODE(INSTANCEOF, $1, $3); }
    | expression '?' expression ':' expression { $$ = NODE(CONDITIONAL, $1, $3, $5); }
    | expression '?' ':' expression { $$ = NODE(CONDITIONAL, $1, NULL, $4); }
    | '+' expression %prec '~' { $$ = NODE(PLUS, $2); }
    | '-' expression %prec '~' { $$ = NODE(MINUS, $2); }
    | '!' expression { $$ = NODE(NOT, $2); }
    | '~' expression { $$ = NODE(BIT_NOT, $2); }
    | '@' expression { $$ = NODE(SILENCE, $2); }
    | cast expression %prec '~' { $$ = FLAGGED($1, CAST, $2); }
    | include expression %prec T_INCLUDE { $$ = FLAGGED($1, INCLUDE, $2); }
    | T_EVAL '(' expression ')' { $$ = FLAGGED(ZL_EVAL, INCLUDE, $3); }
    | T_ISSET '(' isset_list optional_comma ')' { $$ = $3; }
    | T_EMPTY '(' expression ')' { $$ = NODE(EMPTY, $3); }
    | T_CLONE clone_arguments { $$ = zl_make_construct_call(lexer, ZL_STR("clone"), $2); }
    | T_CLONE expression { $$ = zl_make_construct_call(lexer, ZL_STR("clone"), NODE(LIST, $2)); }
    | T_EXIT optional_arguments { $$ = zl_make_construct_call(lexer, ZL_STR("exit"), $2); }
    | '`' shell_command '`' { $$ = NODE(SHELL, $2); }
    | T_PRINT expression { $$ = NODE(PRINT, $2); }
    | T_THROW expression { $$ = NODE(THROW, $2); }
    | T_YIELD { $$ = zl_yielding(lexer, NODE(YIELD, NULL, NULL)); }
    | T_YIELD expression { $$ = zl_yielding(lexer, NODE(YIELD, $2, NULL)); }
    | T_YIELD expression T_DOUBLE_ARROW expression { $$ = zl_yielding(lexer, NODE(YIELD, $4, $2)); }
    | T_YIELD_FROM expression { $$ = zl_yielding(lexer, NODE(YIELD_FROM, $2)); }
    | closure
    | attributes closure { $$ = zl_with_attributes($2, $1); }
    | T_STATIC closure { $$ = zl_with_flags($2, ZL_STATIC); }
    | attributes T_STATIC closure { $$ = zl_with_flags(zl_with_attributes($3, $1), ZL_STATIC); }
    | T_MATCH '(' expression ')' '{' match_arms '}' { $$ = NODE(MATCH, $3, $6); }
    ;

assignment_operator
    : T_PLUS_EQUAL { $$ = ZL_ADD; }
    | T_MINUS_EQUAL { $$ = ZL_SUBTRACT; }
    | T_MUL_EQUAL { $$ = ZL_MULTIPLY; }
    | T_DIV_EQUAL { $$ = ZL_DIVIDE; }
    | T_MOD_EQUAL { $$ = ZL_MODULO; }
    | T_POW_EQUAL { $$ = ZL_POWER; }
    | T_CONCAT_EQUAL { $$ = ZL_CONCAT; }
    | T_AND_EQUAL { $$ = ZL_BIT_AND; }
    | T_OR_EQUAL { $$ = ZL_BIT_OR; }
    | T_XOR_EQUAL { $$ = ZL_BIT_XOR; }
    | T_SL_EQUAL { $$ = ZL_SHIFT_LEFT; }
    | T_SR_EQUAL { $$ = ZL_SHIFT_RIGHT; }
    ;

cast
    : T_INT_CAST { $$ = ZL_INT; }
    | T_DOUBLE_CAST { $$ = ZL_FLOAT; }
    | T_STRING_CAST { $$ = ZL_STRING; }
    | T_ARRAY_CAST { $$ = ZL_ARRAY; }
    | T_OBJECT_CAST { $$ = ZL_OBJECT; }
    | T_BOOL_CAST { $$ = ZL_TRUE; }
    | T_UNSET_CAST { $$ = ZL_NULL; }
    ;

include
    : T_INCLUDE { $$ = ZL_INCLUDE; }
    | T_INCLUDE_ONCE { $$ = ZL_INCLUDE_ONCE; }
    | T_REQUIRE { $$ = ZL_REQUIRE; }
    | T_REQUIRE_ONCE { $$ = ZL_REQUIRE_ONCE; }
    ;

isset_list
    : expression { $$ = NODE(ISSET, $1); }
    | isset_list ',' expression { $$ = NODE(ISSET, $3); $$ = NODE(AND, $1, $$); }
    ;

match_arms
    : %empty { $$ = EMPTY(LIST); }
    | match_arm_list optional_comma
    ;

match_arm_list
    : match_arm { $$ = NODE(LIST, $1); }
    | match_arm_list ',' match_arm { $$ = APPEND($1, $3); }
    ;

match_arm
    : match_conditions optional_comma T_DOUBLE_ARROW expression { $$ = NODE(MATCH_ARM, $1, $4); }
    | T_DEFAULT optional_comma T_DOUBLE_ARROW expression { $$ = NODE(MATCH_ARM, NULL, $4); }
    ;

match_conditions
    : expression { $$ = NODE(LIST, $1); }
    | match_conditions ',' expression { $$ = APPEND($1, $3); }
    ;

// Literals and constants

scalar
    : T_LNUMBER
    | T_DNUMBER
    | dereferenceable_scalar
    | constant
    | class_constant
    | T_START_HEREDOC T_END_HEREDOC { $$ = zl_node_literal(lexer->arena, lexer->line, zl_string_value(ZL_STR(""))); }
    | T_START_HEREDOC T_ENCAPSED_AND_WHITESPACE T_END_HEREDOC { $$ = $2; }
    | T_START_HEREDOC template T_END_HEREDOC { $$ = $2; }
    ;

dereferenceable_scalar
    : T_ARRAY '(' elements ')' { $$ = zl_with_flags($3, ZL_ARRAY_LONG); }
    | '[' elements ']' { $$ = $2; }
    | T_CONSTANT_ENCAPSED_STRING
    | '"' template '"' { $$ = $2; }
    ;

shell_command
    : %empty { $$ = zl_node_literal(lexer->arena, lexer->line, zl_string_value(ZL_STR(""))); }
    | T_ENCAPSED_AND_WHITESPACE
    | template
    ;

constant
    : name { $$ = NODE(CONSTANT, $1); }
    | T_LINE { $$ = MAGIC(LINE); }
    | T_FILE { $$ = MAGIC(FILE); }
    | T_DIR { $$ = MAGIC(DIR); }
    | T_CLASS_C { $$ = MAGIC(CLASS); }
    | T_TRAIT_C { $$ = MAGIC(TRAIT); }
    | T_METHOD_C { $$ = MAGIC(METHOD); }
    | T_FUNC_C { $$ = MAGIC(FUNCTION); }
    | T_PROPERTY_C { $$ = MAGIC(PROPERTY); }
    | T_NS_C { $$ = MAGIC(NAMESPACE); }
    ;

class_constant
    : class_name T_PAAMAYIM_NEKUDOTAYIM identifier { $$ = zl_make_class_constant(lexer, $1, $3); }
    | dereferenceable T_PAAMAYIM_NEKUDOTAYIM identifier { $$ = zl_make_class_constant(lexer, $1, $3); }
    | class_name T_PAAMAYIM_NEKUDOTAYIM '{' expression '}' { $$ = NODE(CLASS_CONSTANT, $1, $4); }
    | dereferenceable T_PAAMAYIM_NEKUDOTAYIM '{' expression '}' { $$ = NODE(CLASS_CONSTANT, $1, $4); }
    ;

elements: element_list { $$ = $1; $$->count -= !$$->child[$$->count - 1]; } ;

element_list
    : optional_element { $$ = NODE(ARRAY, $1); }
    | element_list ',' optional_element { $$ = APPEND($1, $3); }
    ;

optional_element: %empty { $$ = NULL; } | element ;

element
    : expression { $$ = NODE(ELEMENT, $1, NULL); }
    | expression T_DOUBLE_ARROW expression { $$ = NODE(ELEMENT, $3, $1); }
    | ampersand variable { $$ = FLAGGED(ZL_NODE_BY_REFERENCE, ELEMENT, $2, NULL); }
    | expression T_DOUBLE_ARROW ampersand variable { $$ = FLAGGED(ZL_NODE_BY_REFERENCE, ELEMENT, $4, $1); }
    | T_LIST '(' elements ')' { $$ = NODE(ELEMENT, zl_with_flags($3, ZL_ARRAY_LIST), NULL); }
    | expression T_DOUBLE_ARROW T_LIST '(' elements ')' { $$ = NODE(ELEMENT, zl_with_flags($5, ZL_ARRAY_LIST), $1); }
    | T_ELLIPSIS expression { $$ = NODE(SPREAD, $2); }
    ;

template
    : template_variable { $$ = NODE(TEMPLATE, $1); }
    | T_ENCAPSED_AND_WHITESPACE template_variable { $$ = NODE(TEMPLATE, $1, $2); }
    | template template_variable { $$ = APPEND($1, $2); }
    | template T_ENCAPSED_AND_WHITESPACE { $$ = APPEND($1, $2); }
    ;

template_variable
    : T_VARIABLE { $$ = NODE(VARIABLE, $1); }
    | T_VARIABLE '[' template_offset ']' { $$ = NODE(VARIABLE, $1); $$ = NODE(DIMENSION, $$, $3); }
    | T_VARIABLE arrow T_STRING { $$ = NODE(VARIABLE, $1); $$ = FLAGGED($2, PROPERTY, $$, $3); }
    | T_DOLLAR_OPEN_CURLY_BRACES expression '}' { $$ = FLAGGED(ZL_NODE_DOLLAR_BRACE_EXPRESSION, VARIABLE, $2); }
    | T_DOLLAR_OPEN_CURLY_BRACES T_STRING_VARNAME '}' { $$ = FLAGGED(ZL_NODE_DOLLAR_BRACE, VARIABLE, $2); }
    | T_DOLLAR_OPEN_CURLY_BRACES T_STRING_VARNAME '[' expression ']' '}'
        { $$ = NODE(VARIABLE, $2); $$ = FLAGGED(ZL_NODE_DOLLAR_BRACE, DIMENSION, $$, $4); }
    | T_CURLY_OPEN variable '}' { $$ = $2; }
    ;

template_offset
    : T_STRING
    | T_NUM_STRING
    | '-' T_NUM_STRING { $$ = zl_negate_offset(lexer, $2); }
    | T_VARIABLE { $$ = NODE(VARIABLE, $1); }
    ;

// Variables

arrow
    : T_OBJECT_OPERATOR { $$ = 0; }
    | T_NULLSAFE_OBJECT_OPERATOR { $$ = ZL_NODE_NULLSAFE; }
    ;

dereferenceable
    : variable
    | '(' expression ')' { $$ = $2; $$->parenthesized = true; }
    | dereferenceable_scalar
    | class_constant
    | new_with_arguments
    ;

indexable: dereferenceable | constant ;

callable_variable
    : variable_name { $$ = NODE(VARIABLE, $1); }
    | indexable '[' optional_expression ']' { $$ = NODE(DIMENSION, $1, $3); }
    | indexable arrow property_name arguments { $$ = FLAGGED($2, METHOD_CALL, $1, $3, $4); }
    | call
    ;

variable
    : callable_variable
    | static_property
    | indexable arrow property_name { $$ = FLAGGED($2, PROPERTY, $1, $3); }
    ;

variable_name
    : T_VARIABLE
    | '$' '{' expression '}' { $$ = $3; }
    | '$' variable_name { $$ = NODE(VARIABLE, $2); }
    ;

static_property
    : class_name T_PAAMAYIM_NEKUDOTAYIM variable_name { $$ = NODE(STATIC_PROPERTY, $1, $3); }
    | dereferenceable T_PAAMAYIM_NEKUDOTAYIM variable_name { $$ = NODE(STATIC_PROPERTY, $1, $3); }
    ;

// What may follow `new` or `instanceof`: a variable with no call in it.
class_variable
    : variable_name { $$ = NODE(VARIABLE, $1); }
    | class_variable '[' optional_expression ']' { $$ = NODE(DIMENSION, $1, $3); }
    | class_variable arrow property_name { $$ = FLAGGED($2, PROPERTY, $1, $3); }
    | class_name T_PAAMAYIM_NEKUDOTAYIM variable_name { $$ = NODE(STATIC_PROPERTY, $1, $3); }
    | class_variable T_PAAMAYIM_NEKUDOTAYIM variable_name { $$ = NODE(STATIC_PROPERTY, $1, $3); }
    ;

member_name
    : identifier
    | '{' expression '}' { $$ = $2; }
    | variable_name { $$ = NODE(VARIABLE, $1); }
    ;

property_name
    : T_STRING
    | '{' expression '}' { $$ = $2; }
    | variable_name { $$ = NODE(VARIABLE, $1); }
    ;

%%

static int zl_grammar_lex(ZL_GRAMMAR_STYPE *value, zl_lexer *lexer) {
    for (;;) {
        int kind = zl_lexer_next(lexer);
        if (ZL_UNLIKELY(lexer->result.error.message)) return ZL_GRAMMAR_error;
        switch (kind) {
        case T_WHITESPACE:
        case T_COMMENT:
        case T_DOC_COMMENT:
        case T_OPEN_TAG: continue;
        case T_CLOSE_TAG: return ';';
        case T_OPEN_TAG_WITH_ECHO: kind = T_ECHO; break;
        }
        if (ZL_UNLIKELY(--lexer->tokens_left == 0)) {
            lexer->result.has_too_many_tokens = true;
            return ZL_GRAMMAR_error;
        }
        if (kind >= T_LNUMBER && kind <= T_NUM_STRING) {
            value->node = lexer->value;
        } else {
            value->span = (zl_span){lexer->start - lexer->source, lexer->cursor - lexer->start};
        }
        return kind;
    }
}

// Only called when the stack is full.
static void zl_grammar_error(zl_lexer *lexer, const char *message) {
    zl_syntax_error(lexer, ZL_E_PARSE, lexer->line, "%s", message);
}

static int yyreport_syntax_error(const yypcontext_t *context, zl_lexer *lexer) {
    yysymbol_kind_t symbols[4]; // With more than this, none is listed.
    const char *expected[ZL_COUNT_OF(symbols)];
    int count = yypcontext_expected_tokens(context, symbols, ZL_COUNT_OF(symbols));
    for (int i = 0; i < count; i++) {
        expected[i] = yysymbol_name(symbols[i]);
    }
    zl_report_unexpected(lexer, yysymbol_name(yypcontext_token(context)), expected, count);
    return 0;
}
