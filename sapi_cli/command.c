// php's flags, and the actions that they ask for.
#include "sapi_cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OPTION_INI = 256,
    OPTION_FUNCTION,
    OPTION_CLASS,
    OPTION_EXTENSION,
    OPTION_EXTENSION_INFO,
    OPTION_TREE,
    OPTION_BYTECODE
};

static const struct option long_options[] = {
    {"process-begin", required_argument, NULL, 'B'},
    {"bindpath", required_argument, NULL, 'b'},
    {"no-chdir", no_argument, NULL, 'C'},
    {"php-ini", required_argument, NULL, 'c'},
    {"define", required_argument, NULL, 'd'},
    {"process-end", required_argument, NULL, 'E'},
    {"profile-info", no_argument, NULL, 'e'},
    {"process-file", required_argument, NULL, 'F'},
    {"file", required_argument, NULL, 'f'},
    {"help", no_argument, NULL, 'h'},
    {"usage", no_argument, NULL, 'h'},
    {"info", no_argument, NULL, 'i'},
    {"syntax-check", no_argument, NULL, 'l'},
    {"modules", no_argument, NULL, 'm'},
    {"no-php-ini", no_argument, NULL, 'n'},
    {"no-header", no_argument, NULL, 'q'},
    {"process-code", required_argument, NULL, 'R'},
    {"hide-args", no_argument, NULL, 'H'},
    {"run", required_argument, NULL, 'r'},
    {"server", required_argument, NULL, 'S'},
    {"syntax-highlight", no_argument, NULL, 's'},
    {"syntax-highlighting", no_argument, NULL, 's'},
    {"docroot", required_argument, NULL, 't'},
    {"strip", no_argument, NULL, 'w'},
    {"version", no_argument, NULL, 'v'},
    {"dump-tree", no_argument, NULL, OPTION_TREE},
    {"dump-bytecode", no_argument, NULL, OPTION_BYTECODE},
    {"ini", optional_argument, NULL, OPTION_INI},
    {"rf", required_argument, NULL, OPTION_FUNCTION},
    {"rfunction", required_argument, NULL, OPTION_FUNCTION},
    {"rc", required_argument, NULL, OPTION_CLASS},
    {"rclass", required_argument, NULL, OPTION_CLASS},
    {"re", required_argument, NULL, OPTION_EXTENSION},
    {"rextension", required_argument, NULL, OPTION_EXTENSION},
    {"ri", required_argument, NULL, OPTION_EXTENSION_INFO},
    {"rextinfo", required_argument, NULL, OPTION_EXTENSION_INFO},
    {NULL},
};

#define REFLECT(expression)                                                                                            \
    "try { echo " expression ", PHP_EOL; } "                                                                           \
    "catch (ReflectionException $e) { echo 'Exception: ', $e->getMessage(), PHP_EOL; exit(1); }"

static const char *report_code(int option) {
    switch (option) {
    case 'i': return "phpinfo(INFO_ALL & ~INFO_CREDITS);";
    case 'm':
        return "$names = get_loaded_extensions(); natcasesort($names);"
               "echo \"[PHP Modules]\\n\", implode(PHP_EOL, $names), \"\\n\\n[Zend Modules]\\n\\n\";";
    case OPTION_FUNCTION:
        return REFLECT("str_contains($subject, '::') ? ReflectionMethod::createFromMethodName($subject)"
                       " : new ReflectionFunction($subject)");
    case OPTION_CLASS: return REFLECT("new ReflectionClass($subject)");
    case OPTION_EXTENSION: return REFLECT("new ReflectionExtension($subject)");
    case OPTION_EXTENSION_INFO:
        return "if (!extension_loaded($subject)) { echo \"Extension '$subject' not present.\\n\"; exit(1); }"
               "(new ReflectionExtension($subject))->info();";
    default: break;
    }
    return "$quote = fn($path) => $path ? \"\\\"$path\\\"\" : '(none)';"
           "echo 'Configuration File (php.ini) Path: ', $quote(PHP_CONFIG_FILE_PATH),"
           "\"\\nLoaded Configuration File:         \", $quote(php_ini_loaded_file()),"
           "\"\\nScan for additional .ini files in: \", $quote(getenv('PHP_INI_SCAN_DIR') ?: PHP_CONFIG_FILE_SCAN_DIR),"
           "\"\\nAdditional .ini files parsed:      \", php_ini_scanned_files() ?: '(none)', PHP_EOL;";
}

// A value that starts with punctuation, such as a path, is taken as it is.
static void add_override(FILE *overrides, const char *definition) {
    const char *equals = strchr(definition, '=');
    if (!equals) {
        fprintf(overrides, "%s=1\n", definition);
    } else if (!equals[1] || isalnum((unsigned char)equals[1]) || equals[1] == '"' || equals[1] == '\'') {
        fprintf(overrides, "%s\n", definition);
    } else {
        fprintf(overrides, "%.*s=\"%s\"\n", (int)(equals - definition), definition, equals + 1);
    }
}

static const char conflict[] = "Either execute direct code, process stdin or use a file.";

// These give NULL, or why the flag cannot be used.
static const char *set_once(const char **field, const char *complaint) {
    if (*field) return complaint;
    *field = optarg;
    return NULL;
}

static const char *set_line_option(command *line, const char **field, const char *complaint) {
    if (line->mode == MODE_CODE || line->action != ZL_RUN_FILE) return conflict;
    if (field != &line->begin_code && field != &line->end_code && (line->line_code || line->line_file))
        return complaint;
    line->mode = MODE_LINES;
    return set_once(field, complaint);
}

static const char *set_action(command *line, zl_action action) {
    if (line->mode == MODE_CODE || line->mode == MODE_LINES) {
        if (action == ZL_LINT) return NULL;
        if (action >= ZL_DUMP_TREE) return "Dumping only works for files.";
        return action == ZL_HIGHLIGHT ? "Source highlighting only works for files."
                                      : "Source stripping only works for files.";
    }
    line->action = action;
    return NULL;
}

static const char *take_option(command *line, int option, FILE *overrides) {
    switch (option) {
    case 'B': return set_line_option(line, &line->begin_code, "You can use -B only once.");
    case 'E': return set_line_option(line, &line->end_code, "You can use -E only once.");
    case 'F': return set_line_option(line, &line->line_file, "You can use -R or -F only once.");
    case 'R': return set_line_option(line, &line->line_code, "You can use -R or -F only once.");
    case 'f':
        if (line->mode == MODE_CODE || line->mode == MODE_LINES) return conflict;
        return set_once(&line->file, "You can use -f only once.");
    case 'r':
        if (line->mode == MODE_LINES || line->action != ZL_RUN_FILE) return conflict;
        line->mode = MODE_CODE;
        return set_once(&line->code, "You can use -r only once.");
    case 'l': return set_action(line, ZL_LINT);
    case 's': return set_action(line, ZL_HIGHLIGHT);
    case 'w': return set_action(line, ZL_STRIP);
    case OPTION_TREE: return set_action(line, ZL_DUMP_TREE);
    case OPTION_BYTECODE: return set_action(line, ZL_DUMP_BYTECODE);
    case 'a': return "zlife has no interactive shell.";
    case 'C': line->stays_in_folder = true; break;
    case 'c': line->engine.ini_path = optarg; break;
    case 'd': add_override(overrides, optarg); break;
    case 'e': break; // There are no debugger hooks to compile in.
    case 'H': line->hides_arguments = true; break;
    case 'h': line->mode = MODE_HELP; break;
    case 'n': line->engine.no_ini_files = true; break;
    case 'q': line->no_headers = true; break;
    case 'b':
    case 'S':
        line->mode = option == 'S' ? MODE_SERVER : MODE_FASTCGI;
        line->address = optarg;
        break;
    case 't': line->document_root = optarg; break;
    case 'v': line->mode = MODE_VERSION; break;
    default:
        line->mode = option == OPTION_INI && optarg ? MODE_CHANGES : MODE_REPORT;
        line->report = report_code(option);
        line->subject = optarg;
    }
    return NULL;
}

bool command_parse(command *line, int count, char **arguments, const char *defaults) {
    *line = (command){0};
    size_t size;
    FILE *overrides = open_memstream(&line->overrides, &size);
    if (!overrides) return false;
    fputs(defaults, overrides);
    bool valid = true;
    while (valid) {
        int before = optind;
        int option = getopt_long(count, arguments, "+aB:b:Cc:d:E:eF:f:HhilmnqR:r:S:st:vw", long_options, NULL);
        if (option == -1) {
            line->had_separator = optind > before;
            break;
        }
        const char *complaint = option == '?' ? NULL : take_option(line, option, overrides);
        if (complaint) puts(complaint);
        if (option == '?') command_print_help(arguments[0]);
        valid = !complaint && option != '?';
    }
    fclose(overrides);
    line->engine.ini_overrides = line->overrides;
    line->operands = arguments + optind;
    line->operand_count = count - optind;
    return valid;
}

void command_print_help(const char *program) {
    const char *slash = strrchr(program, '/');
    printf("Usage: %1$s [options] [-f] <file> [--] [args...]\n"
           "       %1$s [options] -r <code> [--] [args...]\n"
           "       %1$s [options] [-B <code>] -R <code> | -F <file> [-E <code>] [--] [args...]\n"
           "       %1$s [options] -S <address>:<port> [-t <folder>] [router]\n"
           "       %1$s [options] -- [args...]      (the script is standard input)\n\n"
           "  -c <path>        Read this php.ini, or the one in this folder\n"
           "  -n               Read no other php.ini\n"
           "  -d name[=value]  Change a setting\n"
           "  -f <file>        Run a file\n"
           "  -r <code>        Run code, written without <?php\n"
           "  -B <code>        Run code before the first line of input\n"
           "  -R <code>        Run code for each line of input, which is in $argn\n"
           "  -F <file>        Run a file for each line of input\n"
           "  -E <code>        Run code after the last line of input\n"
           "  -S <addr>:<port> Serve HTTP, for development\n"
           "  -t <folder>      The folder that -S serves\n"
           "  -l               Only check the syntax\n"
           "  -s               Print the source as coloured HTML\n"
           "  -w               Print the source without comments and white space\n"
           "  -H               Hide the arguments from ps\n"
           "  -b <addr>:<port> Serve FastCGI there, or at a socket's path (CGI)\n"
           "  -q               Send no headers (CGI)\n"
           "  -C               Stay out of the script's folder (CGI)\n"
           "  -i               Describe the build and its settings\n"
           "  -m               List the extensions\n"
           "  -v               Print the version\n"
           "  -h               Print this help\n"
           "  --dump-tree      Print the file's syntax tree\n"
           "  --dump-bytecode  Print its bytecode\n"
           "  --ini[=diff]     List the configuration files, or the changed settings\n"
           "  --rf, --rc, --re <name>  Describe a function, a class or an extension\n"
           "  --ri <name>      List an extension's settings\n",
           slash ? slash + 1 : program);
}

void command_print_version(const char *sapi) {
    printf("PHP " ZL_PHP_VERSION " (%s) (zlife " ZL_VERSION ")\n", sapi);
}

static zl_outcome run_code(zl_context *cx, const char *code) {
    return zl_request_run(cx, &(zl_script){ZL_RUN_CODE, "Command line code", code, strlen(code)});
}

void command_report(zl_context *cx, const command *line) {
    if (line->subject) zl_request_set_global(cx, "subject", line->subject, strlen(line->subject));
    run_code(cx, line->report);
}

static char *read_standard_input(size_t *length) {
    char *text = NULL, piece[8192];
    FILE *copy = open_memstream(&text, length);
    if (!copy) return NULL;
    for (ssize_t size; (size = read(STDIN_FILENO, piece, sizeof piece)) > 0;)
        fwrite(piece, 1, (size_t)size, copy);
    fclose(copy);
    return text;
}

int command_run_script(zl_context *cx, const command *line, const char *path) {
    zl_script script = {.action = line->action, .name = path};
    char *source = NULL;
    if (!path) {
        script.name = "Standard input code";
        script.source = source = read_standard_input(&script.length);
    }
    zl_outcome outcome = zl_request_run(cx, &script);
    free(source);
    if (outcome == ZL_UNREADABLE) {
        fprintf(stderr, "Could not open input file: %s\n", script.name);
        return 1;
    }
    if (line->action != ZL_LINT) return 0;
    dprintf(STDOUT_FILENO, outcome == ZL_COMPLETED ? "No syntax errors detected in %s\n" : "Errors parsing %s\n",
            script.name);
    return outcome == ZL_COMPLETED ? 0 : 255;
}

bool write_all(int descriptor, const char *bytes, size_t length) {
    while (length > 0) {
        ssize_t written = write(descriptor, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){descriptor, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool write_standard_output(void *data, const char *bytes, size_t length) {
    return write_all(STDOUT_FILENO, bytes, length);
}

void log_to_standard_error(void *data, int priority, const char *message) {
    fprintf(stderr, "%s\n", message); // glibc's dprintf() leaks its buffer when a script has closed the descriptor.
}
