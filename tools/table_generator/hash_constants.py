"""CRC tables, Tiger's S-boxes and HAVAL's digits of pi."""
import struct

from . import array, braces

MASK = 2**64 - 1


def crc_table(polynomial: int, reflected: bool) -> list[int]:
    table = []
    for byte in range(256):
        crc = byte if reflected else byte << 24
        for _ in range(8):
            crc = crc >> 1 ^ polynomial * (crc & 1) if reflected else (crc << 1 ^ polynomial * (crc >> 31)) % 2**32
        table.append(crc)
    return table


def pi_words(count: int) -> list[int]:
    """The fraction of pi, by Machin's formula."""
    one = 1 << 32 * (count + 1)

    def arctangent(inverse: int) -> int:
        return sum((-1)**n * (one // ((2 * n + 1) * inverse**(2 * n + 1))) for n in range(8 * count))

    pi = 16 * arctangent(5) - 4 * arctangent(239)
    return [pi >> 32 * (count - index) & 0xFFFFFFFF for index in range(count)]


def tiger_schedule(x: list[int]) -> None:
    x[0] = (x[0] - (x[7] ^ 0xA5A5A5A5A5A5A5A5)) & MASK
    for first in (True, False):
        x[1] = x[1] ^ x[0] if first else (x[1] - (x[0] ^ ~x[7] << 19)) & MASK
        x[2] = (x[2] + x[1]) & MASK if first else x[2] ^ x[1]
        x[3] = (x[3] - (x[2] ^ ~x[1] << 19) if first else x[3] + x[2]) & MASK
        x[4] = x[4] ^ x[3] if first else (x[4] - (x[3] ^ (x[2] ^ MASK) >> 23)) & MASK
        x[5] = (x[5] + x[4]) & MASK if first else x[5] ^ x[4]
        x[6] = (x[6] - (x[5] ^ (x[4] ^ MASK) >> 23) if first else x[6] + x[5]) & MASK
        x[7] = x[7] ^ x[6] if first else (x[7] - (x[6] ^ 0x0123456789ABCDEF)) & MASK
        if first:
            x[0] = (x[0] + x[7]) & MASK


def tiger_compress(boxes: list[int], block: bytes, state: list[int]) -> list[int]:
    x = list(struct.unpack("<8Q", block))
    a, b, c = state
    for multiplier in (5, 7, 9):
        for word in x:
            c ^= word
            parts = c.to_bytes(8, "little")
            a -= boxes[parts[0]] ^ boxes[256 + parts[2]] ^ boxes[512 + parts[4]] ^ boxes[768 + parts[6]]
            b += boxes[768 + parts[1]] ^ boxes[512 + parts[3]] ^ boxes[256 + parts[5]] ^ boxes[parts[7]]
            a, b, c = b * multiplier & MASK, c, a & MASK
        tiger_schedule(x)
    return [a ^ state[0], (b - state[1]) & MASK, (c + state[2]) & MASK]


def tiger_boxes() -> list[int]:
    """As its authors define them: columns of bytes, shuffled by Tiger itself."""
    boxes = [index % 256 * 0x0101010101010101 for index in range(1024)]
    state = [0x0123456789ABCDEF, 0xFEDCBA9876543210, 0xF096A5B4C3B2E187]
    for step in range(5 * 1024):
        if step % 3 == 0:
            state = tiger_compress(boxes, b"Tiger - A Fast New Hash Function, by Ross Anderson and Eli Biham", state)
        box = step % 4 * 256
        here = box + step // 4 % 256
        for shift in range(0, 64, 8):
            there = box + (state[step % 3] >> shift & 255)
            difference = (boxes[here] ^ boxes[there]) & 255 << shift
            boxes[here] ^= difference
            boxes[there] ^= difference
    return boxes


def tables() -> list[str]:
    boxes = [hex(word) for word in tiger_boxes()]
    return [array("uint32_t bzip2_crc_table[]", map(hex, crc_table(0x04C11DB7, False))),
            array("uint32_t castagnoli_crc_table[]", map(hex, crc_table(0x82F63B78, True))),
            array("uint32_t pi_words[]", map(hex, pi_words(136))),
            array("uint64_t tiger_boxes[4][256]", (braces(boxes[box:box + 256]) for box in range(0, 1024, 256)))]
