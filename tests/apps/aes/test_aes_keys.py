"""Key files, and that no key is shown or left behind."""

import ctypes
import hmac
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from sealing import WITH_KEY, write

KEY = "2b7e151628aed2a6abf7158809cf4f3c"
IV = "f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff"
# NIST SP 800-38A, F.5.1, first block.
PLAIN = bytes.fromhex("6bc1bee22e409f96e93d7e117393172a")
CIPHER = bytes.fromhex("874d6191b620e3261bef6864990db6ce")


def flags(iv=IV):
    return ["--format", "ctr", "--key-file", "key", "--iv", iv]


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


def test_keygen_writes_a_new_private_key_and_keeps_an_old_one(programs):
    assert programs.run("aes", "keygen", "key", ranks=2).stdout == ""
    assert programs.run("aes", "keygen", "short", "--bits", 128).stderr == ""
    assert re.fullmatch("[0-9a-f]{64}\n", Path("key").read_text())
    assert re.fullmatch("[0-9a-f]{32}\n", Path("short").read_text())
    assert Path("short").read_text()[:32] not in Path("key").read_text()
    assert Path("key").stat().st_mode & 0o777 == 0o600
    programs.fails("never replaces", "aes", "keygen", "key", env={"SPILLWAY_FORCE": "1"})


def test_a_secret_given_as_an_argument_is_not_repeated(programs):
    encrypt = ["aes", "encrypt", "a", "b"]
    assert KEY not in programs.fails("looks like a key", *encrypt, "--key-file", KEY).stderr
    for given in ["pass:hunter2", "hunter2"]:
        said = programs.fails("open to all users", *encrypt, "--pass", given, status=2).stderr
        assert "hunter2" not in said


def test_ranks_with_different_keys_write_nothing(programs):
    write("plain", 100)
    for rank in "01":
        Path(f"key{rank}").write_text(rank * 32)
    own_key = 'exec "$@" --key-file key${OMPI_COMM_WORLD_RANK:-$PMI_RANK}'
    launch = [os.environ["MPIEXEC"], "-n", "2", "bash", "-c", own_key, "bash"]
    programs.fails("rank 1 has another key", "aes", "encrypt", "plain", "sealed", wrapper=launch)


def memory_at_exit(command):
    """All that the process has written to and not given back, as it is about to vanish."""
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4
    trace_me, go_on, set_options, stop_at_exit = 0, 7, 0x4200, 0x40
    with open("log", "w") as log:
        process = subprocess.Popen(
            command, stderr=log, preexec_fn=lambda: ptrace(trace_me, 0, 0, 0)
        )
    status = os.waitpid(process.pid, 0)[1]
    if not os.WIFSTOPPED(status):
        pytest.skip("this system does not let a process trace its child")
    ptrace(set_options, process.pid, 0, stop_at_exit)
    while status >> 16 == 0:
        number = os.WSTOPSIG(status)
        ptrace(go_on, process.pid, 0, 0 if number == signal.SIGTRAP else number)
        status = os.waitpid(process.pid, 0)[1]
    regions = []
    with open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{process.pid}/maps").read_text().splitlines():
            first, end = (int(address, 16) for address in line.split()[0].split("-"))
            if " rw-p " in line and "/dev/" not in line and end - first < 2**28:
                regions.append(os.pread(memory.fileno(), end - first, first))
    ptrace(go_on, process.pid, 0, 0)
    process.wait()
    return b"".join(regions)


@pytest.mark.parametrize("command", ["encrypt", "decrypt"])
def test_no_key_is_left_in_memory_or_in_what_is_said(programs, command):
    programs.run("aes", "keygen", "key")
    write("plain", 3_000_000)
    programs.run("aes", "encrypt", "plain", "sealed", *WITH_KEY)
    source, sealed = ("plain", "out") if command == "encrypt" else ("sealed", "sealed")
    loud = ["--log=debug", "--report=report.json", "--threads=2"]
    memory = memory_at_exit(programs.command("aes", command, source, "out", *WITH_KEY, *loud))
    assert b"report.json" in memory

    key = bytes.fromhex(Path("key").read_text())
    info = b"c2sp.org/chunked-encryption@v1+AEAD_AES_256_GCM\0" + Path(sealed).read_bytes()[:24]
    derived = hmac.digest(key, info + b"\1", "sha512")
    assert derived[44:] == Path(sealed).read_bytes()[24:44]
    everything = memory + Path("log").read_bytes() + Path("report.json").read_bytes()
    for name, secret in [("key", key), ("file key", derived[:32])]:
        for half in (secret[:16], secret[16:]):
            assert everything.count(half) + everything.count(half.hex().encode()) == 0, name
