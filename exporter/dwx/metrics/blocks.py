"""Text kept in compressed blocks. They take little memory, and joined they are a gzip file."""

import struct
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, Self

from isal import isal_zlib

_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_LAST_BLOCK = b"\x03\0"
_RAW = -isal_zlib.MAX_WBITS
_PIECE = 2**20


class Block(NamedTuple):
    deflated: bytes = b""
    """Ends on a whole byte and refers to nothing before it, so that blocks can be joined in any order."""
    size: int = 0
    crc: int = 0

    @classmethod
    def of(cls, text: bytes) -> Self:
        if not text:
            return cls()
        compressor = isal_zlib.compressobj(level=1, wbits=_RAW)
        deflated = compressor.compress(text) + compressor.flush(isal_zlib.Z_FULL_FLUSH)
        return cls(deflated, len(text), isal_zlib.crc32(text))


class Piece(NamedTuple):
    """Part of an answer, which is made only when a reader gets to it."""

    size: int
    make: Callable[[], bytes]


def text_of(blocks: Sequence[Block]) -> bytes:
    if not (size := sum(block.size for block in blocks)):
        return b""
    return isal_zlib.decompress(_deflated(blocks) + _LAST_BLOCK, _RAW, size)


def plain(blocks: Sequence[Block]) -> list[Piece]:
    runs = _runs(blocks, [block.size for block in blocks])
    return [Piece(size, partial(text_of, run)) for run, size in runs]


def gzipped(blocks: Sequence[Block]) -> list[Piece]:
    crc = 0
    for block in blocks:
        crc = isal_zlib.crc32_combine(crc, block.crc, block.size)
    trailer = _LAST_BLOCK + struct.pack("<II", crc, sum(block.size for block in blocks) % 2**32)
    framed = [Block(_GZIP_HEADER), *blocks, Block(trailer)]
    runs = _runs(framed, [len(block.deflated) for block in framed])
    return [Piece(size, partial(_deflated, run)) for run, size in runs]


def _deflated(blocks: Sequence[Block]) -> bytes:
    return b"".join(block.deflated for block in blocks)


def _runs(blocks: Sequence[Block], sizes: Sequence[int]) -> Iterator[tuple[Sequence[Block], int]]:
    start = total = 0
    for end, size in enumerate(sizes, 1):
        total += size
        if total >= _PIECE or end == len(blocks):
            yield blocks[start:end], total
            start, total = end, 0
