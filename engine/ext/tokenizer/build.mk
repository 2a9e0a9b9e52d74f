# The names of the tokens, in the order of their numbers.
$(BUILD)/generated/syntax/token_names.h: engine/syntax/grammar.y
	@mkdir -p $(@D)
	@sed -nE 's/^%token (<\w+> )?(T_\w+) [0-9]{3} .*/"\2",/p' $< > $@

$(BUILD)/generated/engine/ext/tokenizer/tokens.glue.o: $(BUILD)/generated/syntax/token_names.h
