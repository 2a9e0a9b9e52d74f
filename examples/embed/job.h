// One script's run, on a thread of its own.
#pragma once
#include "zlife.h"

#include <pthread.h>
#include <stdio.h>

typedef struct job {
    zl_engine *engine;
    pthread_t thread;
    int number;
    FILE *output;
    char *text; // What the script printed.
    size_t length;
    int64_t result;
    bool succeeded;
} job;
