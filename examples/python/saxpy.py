"""Calls a compiled kernel on NumPy arrays, on AArch64 Linux.

    pisac compile ../saxpy.pisa --target sve2 --emit obj,report-json -o saxpy \\
        --signature 'saxpy(*const f32, *mut f32, f32, u32)'
    cc -shared saxpy.o -o saxpy.so
    python saxpy.py saxpy.so saxpy.json

The report says where each argument goes, so `Kernel` is not particular to saxpy.
"""

import ctypes
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

# NumPy has no bf16, so that is passed as its bits.
DTYPES = {
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "uint16",
}


class Range(ctypes.Structure):
    """`pisa_range`. Zero is the default of each setting after the sizes."""

    _fields_ = (
        ("work_dim", ctypes.c_uint32),
        ("local_size", ctypes.c_uint32 * 3),
        ("global_size", ctypes.c_uint64 * 3),
        ("settings", ctypes.c_uint64 * 11),
    )


def encode(parameter: dict[str, Any], argument: Any) -> bytes:
    """The bytes of one parameter."""
    name, signature = parameter["name"], parameter["type"]
    if parameter["kind"] == "shared":
        return np.uint32(argument).tobytes()
    if signature is None:
        raise TypeError(f"`{name}` has no type: compile with --signature")
    if not signature.startswith("*"):
        element = signature.strip("[]").split(";")[0]
        return np.asarray(argument, DTYPES[element]).tobytes()
    access, element = signature.split()
    if element != "void" and argument.dtype != DTYPES[element]:
        raise TypeError(f"`{name}` takes {element}, not {argument.dtype}")
    if not argument.flags.c_contiguous or (access == "*mut" and not argument.flags.writeable):
        raise ValueError(f"`{name}` needs a contiguous array, and a writeable one for *mut")
    return np.uint64(argument.ctypes.data).tobytes()


class Kernel:
    def __init__(self, library: Path, report: Path, name: str) -> None:
        kernels = {kernel["name"]: kernel for kernel in json.loads(report.read_bytes())["kernels"]}
        self.parameters = kernels[name]["parameters"]
        self.launch = ctypes.CDLL(str(library.resolve()))[f"{name}_launch"]

    def run(self, global_size: tuple[int, ...], local_size: tuple[int, ...], *arguments: Any) -> None:
        packed = b""
        for parameter, argument in zip(self.parameters, arguments, strict=True):
            encoded = encode(parameter, argument)
            if len(encoded) != parameter["size"]:
                raise ValueError(f"`{parameter['name']}` has {parameter['size']} bytes, not {len(encoded)}")
            packed = packed.ljust(parameter["offset"], b"\0") + encoded
        status = self.launch(ctypes.byref(Range(len(global_size), local_size, global_size)), packed)
        if status != 0:
            raise RuntimeError(f"the launch failed with status {status}")


def main() -> None:
    saxpy = Kernel(Path(sys.argv[1]), Path(sys.argv[2]), "saxpy")
    x = np.arange(1000, dtype=np.float32)
    y = np.ones_like(x)
    saxpy.run((x.size,), (256,), x, y, 2.5, x.size)
    np.testing.assert_array_equal(y, 2.5 * x + 1)
    print(f"y[999] = {y[999]}")


if __name__ == "__main__":
    main()
