"""Usage: with_cryptography.py encrypt|decrypt IN OUT KEYFILE CONTEXT"""

import sys
from pathlib import Path

from cryptography import cobblestone

command, source, target, key_file, context = sys.argv[1:]
key = bytes.fromhex(Path(key_file).read_text())
kind = getattr(cobblestone, f"Cobblestone{8 * len(key)}{command.capitalize()}or")
cipher = kind(key, context.encode())
with open(source, "rb") as reader, open(target, "wb") as writer:
    while block := reader.read(1 << 24):
        writer.write(cipher.update(block))
    writer.write(cipher.finalize())
