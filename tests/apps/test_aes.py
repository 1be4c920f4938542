import random
import subprocess
from pathlib import Path

import pytest

KEY = "2b7e151628aed2a6abf7158809cf4f3c"
IV = "f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff"
# NIST SP 800-38A, F.5.1, first block.
PLAIN = bytes.fromhex("6bc1bee22e409f96e93d7e117393172a")
CIPHER = bytes.fromhex("874d6191b620e3261bef6864990db6ce")


def flags(iv=IV):
    return ["--format", "ctr", "--key-file", "key", "--iv", iv]


@pytest.mark.parametrize(
    ("size", "bits", "iv", "ranks", "budgets"),
    [
        (0, 128, IV, 2, []),
        (1, 192, IV, 3, []),
        (16, 256, "f" * 32, 1, []),
        (4097, 128, "f" * 31 + "0", 7, []),
        (30_000_001, 192, "0" * 16 + "f" * 12 + "0000", 1, ["--device-memory=4MiB"]),
        (30_000_015, 256, "0" * 24 + "fff00000", 3, ["--device-memory=4MiB", "--host-memory=1M"]),
    ],
)
def test_writes_what_openssl_writes(programs, size, bits, iv, ranks, budgets):
    dice = random.Random(size)
    key = dice.randbytes(bits // 8).hex()
    Path("key").write_text(key + "\n")
    Path("plain").write_bytes(dice.randbytes(size))
    openssl = ["openssl", "enc", f"-aes-{bits}-ctr", "-K", key, "-iv", iv, "-in", "plain"]
    expected = subprocess.run(openssl, capture_output=True, check=True).stdout

    _, report = programs.report(
        "aes", "encrypt", "plain", "cipher", *flags(iv), *budgets, ranks=ranks
    )
    assert Path("cipher").read_bytes() == expected
    assert report["bytes_to_scratch"] == 0
    programs.run("aes", "decrypt", "cipher", "back", *flags(iv))
    assert Path("back").read_bytes() == Path("plain").read_bytes()
    assert Path("back").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "content",
    [
        KEY.upper().encode() + b"\r\n\r\n",
        KEY.encode("utf-8-sig"),
        f"{KEY}\r\n".encode("utf-16"),
        f" 0x{KEY[:16]}\n{KEY[16:]} ".encode(),
        bytes.fromhex(KEY).hex(":").encode(),
        bytes.fromhex(KEY),
    ],
)
def test_key_files_as_people_save_them(programs, content):
    Path("key").write_bytes(content)
    Path("plain").write_bytes(PLAIN)
    programs.run("aes", "encrypt", "plain", "cipher", *flags(IV.upper()))
    assert Path("cipher").read_bytes() == CIPHER


@pytest.mark.parametrize(
    ("cause", "content"),
    [
        ("has 31 hex digits", KEY[:31].encode() + b"\n"),
        ("has 16 hex digits", KEY[:16].encode()),
        ("not a hex digit", KEY[:31].encode() + b"O"),
        ("has 17 bytes", bytes.fromhex(KEY) + b"\n"),
        ("longer than 1 KiB", KEY.encode() * 99),
    ],
)
def test_a_wrong_key_is_refused_and_not_shown(programs, cause, content):
    Path("key").write_bytes(content)
    Path("plain").write_bytes(PLAIN)
    assert (
        KEY[:8] not in programs.fails(cause, "aes", "encrypt", "plain", "cipher", *flags()).stderr
    )


def test_missing_files_and_a_short_iv(programs):
    programs.fails("cannot read the key file", "aes", "encrypt", "a", "b", *flags(), ranks=2)
    Path("key").write_text(KEY)
    programs.fails('cannot open "a"', "aes", "encrypt", "a", "b", *flags(), ranks=2)
    programs.fails("not 32 hex digits", "aes", "encrypt", "a", "b", *flags("00ff"), status=2)
