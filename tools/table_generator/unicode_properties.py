"""Case and width of every character, from the Unicode Character Database (Debian's unicode-data)."""
from collections import defaultdict
from pathlib import Path
from typing import Iterator

from . import array, braces

DATABASE = Path("/usr/share/unicode")
CASED, CASE_IGNORABLE, WIDE, SPECIAL = 1, 2, 4, 8
UPPER, LOWER, TITLE, FOLD = range(4)
PAGE = 128


def rows(name: str) -> Iterator[list[str]]:
    for line in (DATABASE / name).read_text().splitlines():
        if text := line.partition("#")[0].strip():
            yield [field.strip() for field in text.split(";")]


def read_flags() -> dict[int, int]:
    flags: dict[int, int] = defaultdict(int)
    bits = {"Cased": CASED, "Case_Ignorable": CASE_IGNORABLE, "W": WIDE, "F": WIDE}
    for span, value, *_ in (*rows("DerivedCoreProperties.txt"), *rows("EastAsianWidth.txt")):
        if value in bits:
            for character in range(int(span.partition("..")[0], 16), int(span.rpartition("..")[2], 16) + 1):
                flags[character] |= bits[value]
    return flags


def read_cases() -> tuple[dict[int, list[int]], dict[int, dict[int, str]]]:
    """Each character's simple mappings, as distances, and its longer ones."""
    simple: dict[int, list[int]] = defaultdict(lambda: [0] * 4)
    full: dict[int, dict[int, str]] = defaultdict(dict)
    for row in rows("UnicodeData.txt"):
        for mode, target in ((UPPER, row[12]), (LOWER, row[13]), (TITLE, row[14])):
            if target:
                simple[int(row[0], 16)][mode] = int(target, 16) - int(row[0], 16)
    for code, status, target, *_ in rows("CaseFolding.txt"):
        if status in "CS":
            simple[int(code, 16)][FOLD] = int(target, 16) - int(code, 16)
        elif status == "F":
            full[int(code, 16)][FOLD] = target
    for code, lower, title, upper, condition, *_ in rows("SpecialCasing.txt"):
        if not condition:
            full[int(code, 16)] |= {UPPER: upper, LOWER: lower, TITLE: title}
    return simple, full


def tables() -> list[str]:
    flags = read_flags()
    simple, full = read_cases()
    records: dict[tuple[int, ...], int] = {(0,) * 5: 0}
    numbers = [0] * 0x110000
    for character in {*flags, *simple, *full}:
        record = (*simple.get(character, [0] * 4), flags[character] | SPECIAL * (character in full))
        numbers[character] = records.setdefault(record, len(records))
    pages: dict[tuple[int, ...], int] = {}
    index = [pages.setdefault(tuple(numbers[start:start + PAGE]), len(pages)) for start in range(0, len(numbers), PAGE)]

    def expansion(character: int, mode: int) -> str:
        return braces([int(code, 16) for code in full[character].get(mode, "0").split()])

    return [array("character_record character_records[]", (braces([braces(row[:4]), row[4]]) for row in records)),
            array("uint16_t character_page_numbers[]", index),
            array(f"uint16_t character_pages[][{PAGE}]", map(braces, pages)),
            array("special_casing special_casings[]",
                  (braces([code, braces(expansion(code, mode) for mode in range(4))]) for code in sorted(full)))]
