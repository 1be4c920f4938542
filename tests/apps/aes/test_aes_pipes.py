"""Standard input and output, and named pipes."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
from sealing import (
    CHUNK,
    HEADER,
    KEY,
    SEALED_CHUNK,
    TINY,
    WITH_KEY,
    flip,
    openssl,
    seal,
    tree,
    with_password,
    write,
)


def piped(programs, data, *arguments):
    command = programs.command("aes", *arguments, "--threads=2")
    return subprocess.run(command, input=data, capture_output=True, timeout=120, check=False)


def started(programs, *arguments):
    command = programs.command("aes", *arguments, "--threads=2")
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)


def test_tar_goes_through_and_back(programs):
    Path("key").write_text(KEY)
    write("data/a/b", 20_000_000)
    write("data/c", 5)
    aes = shlex.join(programs.command("aes", *WITH_KEY))
    script = f"""set -e -o pipefail; mkdir out
        tar c data | {aes} encrypt - sealed
        {aes} decrypt sealed - | {aes} encrypt /dev/stdin - | {aes} decrypt - - | tar x -C out"""
    subprocess.run(["bash", "-c", script], check=True, timeout=120)
    assert tree("out/data") == tree("data")


@pytest.mark.parametrize("size", [0, CHUNK, 5 * CHUNK + 1])
def test_a_pipe_and_a_file_are_the_same_format(programs, size):
    plain = seal(programs, size)
    sealed = Path("sealed").read_bytes()
    assert piped(programs, sealed, "decrypt", "-", "-", *WITH_KEY, *TINY).stdout == plain
    assert piped(programs, sealed, "verify", "-", *WITH_KEY).returncode == 0
    Path("other").write_bytes(piped(programs, plain, "encrypt", "-", "-", *WITH_KEY, *TINY).stdout)
    part = piped(programs, b"", "decrypt", "other", "-", *WITH_KEY, f"--range={size // 2}:")
    assert (part.returncode, part.stdout) == (0, plain[size // 2 :])


@pytest.mark.parametrize(
    ("cipher", "size"),
    [("aes-128-ctr", 100_001), ("aes-256-cbc", 0), ("aes-256-cbc", 300_000), ("aes-192-cbc", 33)],
)
def test_openssl_at_the_other_end(programs, cipher, size):
    plain = write("plain", size)
    Path("password").write_text("word\n")
    ours, theirs = with_password(cipher, *TINY), [f"-{cipher}", "-pass", "pass:word"]
    Path("ours").write_bytes(piped(programs, plain, "encrypt", "-", "-", *ours).stdout)
    assert openssl("-d", *theirs, "-in", "ours") == plain
    ours[ours.index("file:password")] = "stdin"
    back = piped(programs, b"word\n" + openssl(*theirs, "-in", "plain"), "decrypt", "-", "-", *ours)
    assert (back.returncode, back.stdout) == (0, plain)


def test_a_pipe_gets_each_chunk_once_it_verifies_and_none_after_a_bad_one(programs):
    plain = seal(programs, 4 * CHUNK)
    flip("sealed", HEADER + 3 * SEALED_CHUNK)
    sealed = Path("sealed").read_bytes()
    with started(programs, "decrypt", "-", "-", *WITH_KEY) as process:
        process.stdin.write(sealed[: HEADER + SEALED_CHUNK + 5])
        process.stdin.flush()
        assert process.stdout.read(CHUNK) == plain[:CHUNK]
        process.stdin.write(sealed[HEADER + SEALED_CHUNK + 5 :])
        process.stdin.flush()
        assert process.stdout.read() == plain[CHUNK : 3 * CHUNK]  # Its input is still open.
        assert process.wait(60) == 1
        assert b"standard input is damaged: chunk 3 (" in process.stderr.read()


def test_a_stream_that_is_cut_short_fails(programs):
    plain = seal(programs, 2 * CHUNK + 9)
    cut = Path("sealed").read_bytes()[: HEADER + 2 * SEALED_CHUNK]
    result = piped(programs, cut, "decrypt", "-", "-", *WITH_KEY)
    assert (result.returncode, result.stdout) == (1, plain[: 2 * CHUNK])
    assert b"before the tag of chunk 2" in result.stderr
    assert piped(programs, cut, "decrypt", "-", "back", *WITH_KEY).returncode == 1
    assert sorted(os.listdir()) == ["key", "plain", "sealed"]


@pytest.mark.parametrize("change", ["overwrite", "truncate", "append"])
def test_an_input_that_changes_is_an_error_and_its_output_never_verifies(programs, change):
    Path("key").write_text(KEY)
    write("plain", 10_000_000)
    before = os.stat("plain")
    with started(programs, "encrypt", "plain", "-", *WITH_KEY, *TINY) as process:
        sealed = process.stdout.read(100_000)
        with open("plain", "ab" if change == "append" else "r+b") as file:
            file.truncate(9_000_000) if change == "truncate" else file.write(b"news")
        os.utime("plain", ns=(before.st_atime_ns, before.st_mtime_ns))
        sealed += process.stdout.read()
        assert process.wait(60) == 1
        assert b'"plain" was changed while it was being read' in process.stderr.read()
    assert piped(programs, sealed, "verify", "-", *WITH_KEY).returncode == 1


def test_a_reader_that_leaves_is_an_error(programs):
    seal(programs, 5_000_000)
    with started(programs, "decrypt", "sealed", "-", *WITH_KEY) as process:
        process.stdout.close()
        assert process.wait(60) == 1
        assert b"cannot write standard output: Broken pipe" in process.stderr.read()


def test_under_a_launcher_only_named_pipes_work(programs):
    plain = seal(programs, 100_000)
    programs.fails("without mpirun", "aes", "decrypt", "sealed", "-", *WITH_KEY, status=2, ranks=2)
    os.mkfifo("pipe")
    with programs.job("aes", "decrypt", "sealed", "pipe", *WITH_KEY, ranks=2) as job:
        assert Path("pipe").read_bytes() == plain
        assert job.end()[0] == 0
