"""Single-byte charsets, and which characters are common in text, from Python's codecs."""
from . import array, braces, upper_half

# In the order of the single-byte rows of engine/ext/mbstring/encodings.c.
CODECS = ["ascii", "cp1252", "cp1254", *(f"iso8859-{part}" for part in (*range(1, 11), 13, 14, 15, 16)), "cp1251",
          "cp866", "koi8-r", "koi8-u", "cp850"]
COMMON_RANGES = [(0x09, 0x0A), (0x0D, 0x0D), (0x20, 0x7E), (0xA1, 0xAC), (0xAE, 0xFF), (0x300, 0x30A), (0x384, 0x3CE),
                 (0x400, 0x45F), (0x490, 0x491), (0x531, 0x587), (0x5D0, 0x5EA), (0x621, 0x669), (0x900, 0x970),
                 (0xE01, 0xE5B), (0x1EA0, 0x1EF9), (0x2010, 0x2037), (0x20AC, 0x20AC), (0x2122, 0x2122),
                 (0x3000, 0x301F), (0x3041, 0x30FF), (0xFF01, 0xFF5E), (0xFF61, 0xFF9F)]
COMMON_LETTERS = "āăąćčďđēėęěğģīįıķļľłńņňōőœřśşšťūůűųźżžșț"
# The lead bytes of each standard's first level.
COMMON_ROWS = [("euc-jp", 0xB0, 0xCF), ("gb2312", 0xB0, 0xD7), ("euc-kr", 0xB0, 0xC8), ("big5", 0xA4, 0xC5)]


def common_characters() -> set[int]:
    text = COMMON_LETTERS + COMMON_LETTERS.upper() + "İ"
    for codec, first, last in COMMON_ROWS:
        text += "".join(bytes([lead, trail]).decode(codec, "ignore")
                        for lead in range(first, last + 1) for trail in range(0x40, 0xFF))
    return {*map(ord, text), *(code for first, last in COMMON_RANGES for code in range(first, last + 1))}


def tables() -> list[str]:
    halves = {codec: upper_half(codec, 0) for codec in CODECS}
    # Windows reads its unassigned bytes as control characters.
    halves["cp1252"] = [code or byte for byte, code in enumerate(halves["cp1252"], 0x80)]
    common = common_characters()
    return [array("uint16_t upper_halves[][128]", map(braces, halves.values())),
            array("uint8_t common_characters[]",
                  (sum(1 << bit for bit in range(8) if start + bit in common) for start in range(0, 0x10000, 8)))]
