"""Arrays in a zip, as `numpy.savez` writes them, but aligned so that a large one can be mapped."""

import struct
from collections.abc import Mapping
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

_MAPPED_BYTES = 2**26
# A member's header ends with the lengths of its name and of its extra fields, which follow it.
_HEADER = struct.Struct("<26xHH")
# An extra field starts with its kind and length. That of zip64 has two sizes; ours only pads.
_FIELD, _ZIP64_FIELD, _PADDING = struct.Struct("<HH"), 20, 0x666F


def write_arrays(file: IO[bytes], arrays: Mapping[str, NDArray[Any]]) -> None:
    with ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = ZipInfo(f"{name}.npy")
            start = file.tell() + _HEADER.size + len(member.filename) + _FIELD.size + _ZIP64_FIELD
            gap = -start % npy.ARRAY_ALIGN
            member.extra = _FIELD.pack(_PADDING, gap) + bytes(gap)
            with archive.open(member, "w", force_zip64=True) as content:
                npy.write_array(content, array, allow_pickle=False)


def read_array(archive: ZipFile, name: str) -> NDArray[Any]:
    """A job that looks at a few of 50,000 samples' distances reads only those. The file is never changed."""
    member, file = archive.getinfo(f"{name}.npy"), archive.fp
    if file and member.file_size > _MAPPED_BYTES:
        file.seek(member.header_offset)
        start = member.header_offset + _HEADER.size + sum(_HEADER.unpack(file.read(_HEADER.size)))
        file.seek(start)
        if start % npy.ARRAY_ALIGN == 0 and npy.read_magic(file) == (1, 0):
            shape, by_columns, dtype = npy.read_array_header_1_0(file)
            if not dtype.hasobject:
                return np.asarray(np.memmap(file, dtype, "c", file.tell(), shape, "F" if by_columns else "C"))
    with archive.open(member) as content:
        return npy.read_array(content, allow_pickle=False)
