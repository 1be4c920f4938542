"""Files past 4 GiB. They need 13 GB in the temporary folder."""

import os
import subprocess
from pathlib import Path

import pytest
from sealing import CHUNK, HEADER, KEY, SEALED_CHUNK, WITH_KEY, cryptography, openssl, with_password

pytestmark = pytest.mark.skipif(
    "SPILLWAY_LARGE_TESTS" not in os.environ, reason="set SPILLWAY_LARGE_TESTS=1 for the large runs"
)


@pytest.fixture
def aes(programs):
    Path("key").write_text(KEY)
    Path("password").write_text("word\n")
    with open("plain", "wb") as plain:
        for at in [0, 2**31 - 50_000, 2**32 - 50_000]:
            plain.seek(at)
            plain.write(os.urandom(100_001))
    how = {"env": {"SPILLWAY_THREADS": ""}, "timeout": 3000}
    yield lambda *arguments, ranks: programs.run("aes", *arguments, ranks=ranks, **how)
    for path in programs.folder.iterdir():
        path.unlink()


def check_and_remove(name):
    assert subprocess.run(["cmp", "plain", name], check=False).returncode == 0
    os.remove(name)


def test_raw_ctr_equals_openssl(aes):
    iv = "00" * 12 + "f0000000"
    aes("encrypt", "plain", "cipher", "--format=ctr", *WITH_KEY, f"--iv={iv}", ranks=2)
    openssl("-d", "-aes-256-ctr", "-K", KEY, "-iv", iv, "-in", "cipher", "-out", "back")
    check_and_remove("back")


def test_cobblestone_goes_both_ways_with_cryptography(programs, aes):
    theirs = cryptography()
    aes("encrypt", "plain", "ours", *WITH_KEY, ranks=3)
    theirs("decrypt", "ours", "back", "key", "")
    check_and_remove("back")
    aes("decrypt", "ours", "back", *WITH_KEY, ranks=1)
    check_and_remove("back")
    os.remove("ours")

    theirs("encrypt", "plain", "theirs", "key", "")
    aes("decrypt", "theirs", "back", *WITH_KEY, ranks=2)
    check_and_remove("back")
    aes("decrypt", "theirs", "part", *WITH_KEY, "--range=4G:", ranks=1)
    with open("plain", "rb") as plain:
        assert Path("part").read_bytes() == os.pread(plain.fileno(), 10**6, 2**32)
    with open("theirs", "r+b") as file:
        os.pwrite(file.fileno(), bytes(16), HEADER + 2**32 // CHUNK * SEALED_CHUNK)
    assert "chunk 262144 (" in programs.start("aes", "verify", "theirs", *WITH_KEY).stderr


@pytest.mark.parametrize("cipher", ["aes-128-ctr", "aes-256-cbc"])
def test_password_files_go_both_ways_with_openssl(aes, cipher):
    theirs = [f"-{cipher}", "-pbkdf2", "-pass", "file:password"]
    aes("encrypt", "plain", "sealed", *with_password(cipher, "--pbkdf2"), ranks=2)
    openssl("-d", *theirs, "-in", "sealed", "-out", "back")
    check_and_remove("back")
    openssl(*theirs, "-in", "plain", "-out", "sealed")
    aes("decrypt", "sealed", "back", *with_password(cipher, "--pbkdf2"), ranks=3)
    check_and_remove("back")
