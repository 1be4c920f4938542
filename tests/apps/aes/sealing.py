"""What the tests of spillway-aes share."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

KEY = "603deb1015ca71be2b73aef0857d77811f352c073b6108d72d9810a30914dff4"
WITH_KEY = ["--key-file", "key"]
HEADER, CHUNK, SEALED_CHUNK = 56, 16384, 16400
# Batches of one chunk, and of seven.
TINY = ["--host-memory=4MiB", "--device-memory=64KiB"]
SMALL = ["--host-memory=16MiB", "--device-memory=4MiB"]


def write(name, size):
    content = random.Random(os.fsencode(f"{name} {size}")).randbytes(size)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)
    return content


def seal(programs, size, *flags, **how):
    """Makes the files key, plain and sealed, and returns the plaintext."""
    Path("key").write_text(KEY + "\n")
    plain = write("plain", size)
    programs.run("aes", "encrypt", "plain", "sealed", *WITH_KEY, *flags, **how)
    return plain


def with_password(cipher, *flags):
    return ["--format", "openssl", "--cipher", cipher, "--pass", "file:password", *flags]


def openssl(*arguments):
    command = ["openssl", "enc", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def cryptography():
    """A function that encrypts or decrypts a file with Python's cryptography."""
    python = os.environ.get("SPILLWAY_CRYPTOGRAPHY_PYTHON", sys.executable)
    trial = [python, "-c", "import cryptography.cobblestone"]
    if subprocess.run(trial, capture_output=True, check=False).returncode:
        pytest.skip("SPILLWAY_CRYPTOGRAPHY_PYTHON does not name a Python with cryptography 50")
    script = Path(__file__).with_name("with_cryptography.py")
    return lambda *arguments: subprocess.run([python, "-B", script, *arguments], check=True)


def flip(name, at):
    content = bytearray(Path(name).read_bytes())
    content[at] ^= 1 << at % 8
    Path(name).write_bytes(content)


def tree(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and path.read_bytes()
        for path in Path(folder).rglob("*")
    }
