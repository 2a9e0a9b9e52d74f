# Scripts are known by their first line.
scripts_for = $(shell git grep -lI -e '^\#!.*$(1)' -- ':!*.md' ':!*.mk' ':!*.phpt' ':!*.c')

TIDY_FLAGS = $(CPPFLAGS) $(APACHE_FLAGS) $(foreach name,$(SHARED),$($(name)_FLAGS))

.PHONY: lint
lint: $(BUILD)/generated/stamp $(addprefix $(BUILD)/generated/,module_build.h folders.h) $(GENERATED_HEADERS)
	tools/check_layers engine
	git ls-files '*.c' '*.h' '*.cpp' | xargs clang-format-19 --dry-run --Werror
	git ls-files '*.c' | xargs -P $(shell nproc) -n 16 sh -c \
		'clang-tidy-19 --quiet "$$@" -- -std=gnu17 -fno-caret-diagnostics $(TIDY_FLAGS)' -
	perlcritic --quiet --stern $$(git ls-files '*.pm') $(call scripts_for,perl)
	flake8 --max-line-length 120 $$(git ls-files '*.py') $(call scripts_for,python)
	for script in $(call scripts_for,python); do \
		MYPYPATH=tools:t:t/fuzz mypy --strict --no-error-summary $$script || exit; done
	MYPYPATH=tools mypy --strict --no-error-summary $$(git ls-files 'tools/*.py')
	MYPYPATH=t mypy --strict --no-error-summary t/hosts/*.py
	shellcheck $(call scripts_for,/sh)

# Tables that follow from public data.
TABLE_MODULES := $(filter-out %/__init__.py,$(wildcard tools/table_generator/*.py))
GENERATED_HEADERS += $(patsubst tools/table_generator/%.py,$(BUILD)/generated/tables/%.h,$(TABLE_MODULES))
$(BUILD)/generated/tables/%.h: tools/table_generator/%.py tools/table_generator/__init__.py
	@python3 tools/generate_tables $@
