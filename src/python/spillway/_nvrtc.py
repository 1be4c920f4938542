"""Compiles the CUDA source on its input: _nvrtc.py LIBRARY OUTPUT OPTION...

It is a program, so that several can run at once, and imports nothing of the package's.
"""

import ctypes
import sys
from pathlib import Path


def main(library: str, output: str, *options: str) -> None:
    nvrtc = ctypes.CDLL(library)
    program = ctypes.c_void_p()
    source = sys.stdin.buffer.read()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernel.cu", 0, None, None)
    nvrtc.nvrtcAddNameExpression(program, b"spillway::chosen")
    words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))

    def fetch(part: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{part}Size")(program, ctypes.byref(size))
        data = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{part}")(program, data)
        return data.raw

    if nvrtc.nvrtcCompileProgram(program, len(options), words) != 0:
        sys.exit(fetch("ProgramLog").rstrip(b"\0").decode(errors="replace"))
    Path(output).write_bytes(fetch("CUBIN"))


if __name__ == "__main__":
    main(*sys.argv[1:])
