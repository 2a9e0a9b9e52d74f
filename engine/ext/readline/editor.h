// The request's line editor, on libedit's own interface, which unlike its readline() keeps nothing in globals.
#pragma once
#include "vm/builtin.h"

#include <histedit.h>

//@ state
typedef struct zl_line_editor {
    zl_context *cx;
    EditLine *terminal; // NULL unless standard input and output are a terminal.
    History *history;
    zl_cleanup cleanup;
    zl_string *prompt;
    zl_string *name;      // Chooses lines of ~/.editrc.
    zl_string *separator; // Follows a completed word.
    bool omits_separator;
    zl_callable complete;
    zl_callable on_line;
    zl_buffer typed; // The line so far, when there is no terminal.
    bool is_reading;
    bool bailed_out;
} zl_line_editor;

// Set up on first use.
zl_line_editor *zl_line_editor_of(zl_context *cx);
// libedit's function for the Tab key.
unsigned char zl_complete_word(EditLine *terminal, int key);
