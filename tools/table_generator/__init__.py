"""The parts of tools/generate_tables. Each module's tables() gives the lines of one header."""
import textwrap
from typing import Iterable


def braces(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def array(declaration: str, items: Iterable[object]) -> str:
    return textwrap.fill(f"static const {declaration} = {braces(items)};", 120, break_long_words=False,
                         break_on_hyphens=False)


def upper_half(codec: str, missing: int) -> list[int]:
    """The characters that the bytes from 0x80 up stand for."""
    characters = (bytes([byte]).decode(codec, "ignore") for byte in range(0x80, 0x100))
    return [ord(character) if character else missing for character in characters]
