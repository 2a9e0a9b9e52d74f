"""The parts of tools/generate_builtins."""
