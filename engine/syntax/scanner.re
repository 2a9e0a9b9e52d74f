// PHP's tokens as regular expressions, for re2c. No pattern reads past a NUL, which also ends the source.
#include "syntax/lexer.h"

#include "syntax/grammar.h"

/*!re2c
    re2c:api = custom;
    re2c:api:style = free-form;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYPEEK = "*at";
    re2c:define:YYSKIP = "at++;";
    re2c:define:YYBACKUP = "marker = at;";
    re2c:define:YYRESTORE = "at = marker;";
    re2c:yyfill:enable = 0;

    letter = [a-zA-Z_\x80-\xff];
    label = letter (letter | [0-9])*;
    line_break = "\r" | "\n" | "\r\n";
    space = [ \t\r\n];
    blanks = [ \t]*;
    block_comment = "/" "*" [^*\x00]* "*"+ ([^*/\x00] [^*\x00]* "*"+)* "/";
    line_comment = "//" [^\r\n\x00]* [\r\n] | "#" ([^[\r\n\x00] [^\r\n\x00]*)? [\r\n];
    gap = space | block_comment | line_comment;
    digits = [0-9]+ ("_" [0-9]+)*;
    hexadecimal = '0x' [0-9a-fA-F]+ ("_" [0-9a-fA-F]+)*;
    binary = '0b' [01]+ ("_" [01]+)*;
    octal = '0o' [0-7]+ ("_" [0-7]+)*;
    fraction = digits? "." digits | digits "." digits?;
    punctuation = [;:,.|^&+\-/*=%!~$<>?@];
*/

// For a match that looked ahead: the token is only its first bytes.
static int shorten(zl_lexer *lexer, int token, size_t length) {
    lexer->cursor = lexer->start + length;
    return token;
}

static int alias_cast(zl_lexer *lexer, int token, const char *alias, const char *name) {
    if (lexer->parsing) {
        zl_syntax_warning(lexer, ZL_E_DEPRECATED, lexer->line,
                          "Non-canonical cast (%s) is deprecated, use the (%s) cast instead", alias, name);
    }
    return token;
}

static int real_cast(zl_lexer *lexer) {
    zl_syntax_error(lexer, ZL_E_PARSE, lexer->line, "The (real) cast has been removed, use (float) instead");
    return T_DOUBLE_CAST;
}

static int open_bracket(zl_lexer *lexer, int token, char opening) {
    if (opening == '{') zl_lexer_push(lexer, ZL_MODE_SCRIPT);
    zl_lexer_open_bracket(lexer, opening);
    return token;
}

static int close_bracket(zl_lexer *lexer, char closing) {
    if (closing == '}') {
        lexer->doc_comment = NULL;
        zl_lexer_pop(lexer);
    }
    zl_lexer_close_bracket(lexer, closing);
    return closing;
}

static int arrow(zl_lexer *lexer, int token) {
    zl_lexer_push(lexer, ZL_MODE_PROPERTY);
    return token;
}

static int close_tag(zl_lexer *lexer) {
    lexer->mode = ZL_MODE_HTML;
    lexer->newline_pending = lexer->cursor[-1] != '>';
    return T_CLOSE_TAG;
}

// `at` is the lexer's own cursor in all three scanners.
#define at (lexer->cursor)

int zl_scan_script(zl_lexer *restrict lexer) {
    const char *marker;
    /*!re2c
    space+              { return zl_lexer_multiline(lexer, T_WHITESPACE); }
    "#" | "//"          { return zl_lex_line_comment(lexer); }
    "/" "*"             { return zl_lex_block_comment(lexer, false); }
    "/" "**" space      { return zl_lex_block_comment(lexer, true); }
    "?>" line_break?    { return close_tag(lexer); }

    'exit'              { return T_EXIT; }
    'die'               { return T_EXIT; }
    'fn'                { return T_FN; }
    'function'          { return T_FUNCTION; }
    'const'             { return T_CONST; }
    'return'            { return T_RETURN; }
    'yield'             { return T_YIELD; }
    'try'               { return T_TRY; }
    'catch'             { return T_CATCH; }
    'finally'           { return T_FINALLY; }
    'throw'             { return T_THROW; }
    'if'                { return T_IF; }
    'elseif'            { return T_ELSEIF; }
    'endif'             { return T_ENDIF; }
    'else'              { return T_ELSE; }
    'while'             { return T_WHILE; }
    'endwhile'          { return T_ENDWHILE; }
    'do'                { return T_DO; }
    'for'               { return T_FOR; }
    'endfor'            { return T_ENDFOR; }
    'foreach'           { return T_FOREACH; }
    'endforeach'        { return T_ENDFOREACH; }
    'declare'           { return T_DECLARE; }
    'enddeclare'        { return T_ENDDECLARE; }
    'instanceof'        { return T_INSTANCEOF; }
    'as'                { return T_AS; }
    'switch'            { return T_SWITCH; }
    'match'             { return T_MATCH; }
    'endswitch'         { return T_ENDSWITCH; }
    'case'              { return T_CASE; }
    'default'           { return T_DEFAULT; }
    'break'             { return T_BREAK; }
    'continue'          { return T_CONTINUE; }
    'goto'              { return T_GOTO; }
    'echo'              { return T_ECHO; }
    'print'             { return T_PRINT; }
    'class'             { return T_CLASS; }
    'interface'         { return T_INTERFACE; }
    'trait'             { return T_TRAIT; }
    'extends'           { return T_EXTENDS; }
    'implements'        { return T_IMPLEMENTS; }
    'new'               { return T_NEW; }
    'clone'             { return T_CLONE; }
    'var'               { return T_VAR; }
    'eval'              { return T_EVAL; }
    'include'           { return T_INCLUDE; }
    'include_once'      { return T_INCLUDE_ONCE; }
    'require'           { return T_REQUIRE; }
    'require_once'      { return T_REQUIRE_ONCE; }
    'namespace'         { return T_NAMESPACE; }
    'use'               { return T_USE; }
    'insteadof'         { return T_INSTEADOF; }
    'global'            { return T_GLOBAL; }
    'isset'             { return T_ISSET; }
    'empty'             { return T_EMPTY; }
    '__halt_compiler'   { return T_HALT_COMPILER; }
    'static'            { return T_STATIC; }
    'abstract'          { return T_ABSTRACT; }
    'final'             { return T_FINAL; }
    'private'           { return T_PRIVATE; }
    'protected'         { return T_PROTECTED; }
    'public'            { return T_PUBLIC; }
    'private(set)'      { return T_PRIVATE_SET; }
    'protected(set)'    { return T_PROTECTED_SET; }
    'public(set)'       { return T_PUBLIC_SET; }
    'readonly'          { return T_READONLY; }
    'unset'             { return T_UNSET; }
    'list'              { return T_LIST; }
    'array'             { return T_ARRAY; }
    'callable'          { return T_CALLABLE; }
    'or'                { return T_LOGICAL_OR; }
    'and'               { return T_LOGICAL_AND; }
    'xor'               { return T_LOGICAL_XOR; }
    '__class__'         { return T_CLASS_C; }
    '__trait__'         { return T_TRAIT_C; }
    '__function__'      { return T_FUNC_C; }
    '__property__'      { return T_PROPERTY_C; }
    '__method__'        { return T_METHOD_C; }
    '__line__'          { return T_LINE; }
    '__file__'          { return T_FILE; }
    '__dir__'           { return T_DIR; }
    '__namespace__'     { return T_NS_C; }

    'yield' gap+ 'from' [^a-zA-Z0-9_\x80-\xff] { at--; return zl_lexer_multiline(lexer, T_YIELD_FROM); }
    'enum' gap+ ('extends' | 'implements')     { return zl_lexer_text(lexer, shorten(lexer, T_STRING, 4), 0); }
    'enum' gap+ letter                         { return shorten(lexer, T_ENUM, 4); }

    "(" blanks 'int' blanks ")"     { return T_INT_CAST; }
    "(" blanks 'float' blanks ")"   { return T_DOUBLE_CAST; }
    "(" blanks 'string' blanks ")"  { return T_STRING_CAST; }
    "(" blanks 'bool' blanks ")"    { return T_BOOL_CAST; }
    "(" blanks 'array' blanks ")"   { return T_ARRAY_CAST; }
    "(" blanks 'object' blanks ")"  { return T_OBJECT_CAST; }
    "(" blanks 'unset' blanks ")"   { return T_UNSET_CAST; }
    "(" blanks 'void' blanks ")"    { return T_VOID_CAST; }
    "(" blanks 'integer' blanks ")" { return alias_cast(lexer, T_INT_CAST, "integer", "int"); }
    "(" blanks 'double' blanks ")"  { return alias_cast(lexer, T_DOUBLE_CAST, "double", "float"); }
    "(" blanks 'binary' blanks ")"  { return alias_cast(lexer, T_STRING_CAST, "binary", "string"); }
    "(" blanks 'boolean' blanks ")" { return alias_cast(lexer, T_BOOL_CAST, "boolean", "bool"); }
    "(" blanks 'real' blanks ")"    { return real_cast(lexer); }

    "::"                { return T_PAAMAYIM_NEKUDOTAYIM; }
    "\\"                { return T_NS_SEPARATOR; }
    "..."               { return T_ELLIPSIS; }
    "??"                { return T_COALESCE; }
    "=>"                { return T_DOUBLE_ARROW; }
    "++"                { return T_INC; }
    "--"                { return T_DEC; }
    "==="               { return T_IS_IDENTICAL; }
    "!=="               { return T_IS_NOT_IDENTICAL; }
    "=="                { return T_IS_EQUAL; }
    "!="                { return T_IS_NOT_EQUAL; }
    "<>"                { return T_IS_NOT_EQUAL; }
    "<=>"               { return T_SPACESHIP; }
    "<="                { return T_IS_SMALLER_OR_EQUAL; }
    ">="                { return T_IS_GREATER_OR_EQUAL; }
    "+="                { return T_PLUS_EQUAL; }
    "-="                { return T_MINUS_EQUAL; }
    "*="                { return T_MUL_EQUAL; }
    "**"                { return T_POW; }
    "**="               { return T_POW_EQUAL; }
    "/="                { return T_DIV_EQUAL; }
    ".="                { return T_CONCAT_EQUAL; }
    "%="                { return T_MOD_EQUAL; }
    "<<="               { return T_SL_EQUAL; }
    ">>="               { return T_SR_EQUAL; }
    "&="                { return T_AND_EQUAL; }
    "|="                { return T_OR_EQUAL; }
    "^="                { return T_XOR_EQUAL; }
    "??="               { return T_COALESCE_EQUAL; }
    "||"                { return T_BOOLEAN_OR; }
    "&&"                { return T_BOOLEAN_AND; }
    "<<"                { return T_SL; }
    ">>"                { return T_SR; }
    "|>"                { return T_PIPE; }
    "->"                { return arrow(lexer, T_OBJECT_OPERATOR); }
    "?->"               { return arrow(lexer, T_NULLSAFE_OBJECT_OPERATOR); }
    "&" gap* ("$" | "...") { return shorten(lexer, T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG, 1); }
    "&"                 { return T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG; }
    "#["                { return open_bracket(lexer, T_ATTRIBUTE, '['); }
    [([{]               { return open_bracket(lexer, at[-1], at[-1]); }
    [)\]}]              { return close_bracket(lexer, at[-1]); }
    punctuation         { return at[-1]; }

    digits              { return zl_lex_integer(lexer, 0, *lexer->start == '0' ? 8 : 10); }
    hexadecimal         { return zl_lex_integer(lexer, 2, 16); }
    binary              { return zl_lex_integer(lexer, 2, 2); }
    octal               { return zl_lex_integer(lexer, 2, 8); }
    fraction | (digits | fraction) 'e' [+-]? digits { return zl_lex_float(lexer); }

    'b'? "'"            { return zl_lex_single_quotes(lexer); }
    'b'? ["]            { return zl_lex_double_quotes(lexer); }
    "`"                 { lexer->mode = ZL_MODE_BACKQUOTES; return '`'; }
    'b'? "<<<" blanks (label | "'" label "'" | ["] label ["]) line_break { return zl_lex_heredoc_start(lexer); }

    "$" label                 { return zl_lexer_text(lexer, T_VARIABLE, 1); }
    'namespace' ("\\" label)+ { return zl_lexer_text(lexer, T_NAME_RELATIVE, strlen("namespace\\")); }
    label ("\\" label)+       { return zl_lexer_text(lexer, T_NAME_QUALIFIED, 0); }
    ("\\" label)+             { return zl_lexer_text(lexer, T_NAME_FULLY_QUALIFIED, 1); }
    label                     { return zl_lexer_text(lexer, T_STRING, 0); }
    *                         { return T_BAD_CHARACTER; }
    */
}

int zl_scan_property(zl_lexer *restrict lexer) {
    const char *marker;
    /*!re2c
    space+         { return zl_lexer_multiline(lexer, T_WHITESPACE); }
    "#" | "//"     { return zl_lex_line_comment(lexer); }
    "/" "*"        { return zl_lex_block_comment(lexer, false); }
    "/" "**" space { return zl_lex_block_comment(lexer, true); }
    "->"           { return T_OBJECT_OPERATOR; }
    "?->"          { return T_NULLSAFE_OBJECT_OPERATOR; }
    label          { zl_lexer_pop(lexer); return zl_lexer_text(lexer, T_STRING, 0); }
    *              { zl_lexer_pop(lexer); at = lexer->start; return zl_scan_script(lexer); }
    */
}

int zl_scan_offset(zl_lexer *restrict lexer) {
    const char *marker;
    /*!re2c
    "0" | [1-9] [0-9]*                    { return zl_lex_offset_number(lexer); }
    digits | hexadecimal | binary | octal { return zl_lexer_text(lexer, T_NUM_STRING, 0); }
    "$" label                             { return zl_lexer_text(lexer, T_VARIABLE, 1); }
    label                                 { return zl_lexer_text(lexer, T_STRING, 0); }
    "]"                                   { zl_lexer_pop(lexer); return ']'; }
    punctuation | [[(){}"`]               { return at[-1]; }
    space | [\\'#] {
        // An empty token, which makes the parser say what it expected here.
        zl_lexer_pop(lexer);
        return zl_lexer_text(lexer, shorten(lexer, T_ENCAPSED_AND_WHITESPACE, 0), 0);
    }
    * { return T_BAD_CHARACTER; }
    */
}
