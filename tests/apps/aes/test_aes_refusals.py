"""Runs that must not start."""

import os
from pathlib import Path

import pytest
from sealing import KEY, WITH_KEY, seal


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("not one of encrypt, decrypt", "seal a b"),
        ("--key-file is required", "encrypt a b"),
        ("OUT is required", "decrypt a --key-file k"),
        ("OUT does not go with verify", "verify a b --key-file k"),
        ("--key-file does not go with keygen", "keygen a --key-file k"),
        ("not one of 128, 256", "keygen a --bits 192"),
        ("only to a file", "keygen -"),
        ("--range does not go with encrypt", "encrypt a b --key-file k --range 0:1"),
        ("is not OFFSET:LENGTH", "decrypt a b --key-file k --range 5-9"),
        ('"-1" is not a whole number', "decrypt a b --key-file k --range 5:-1"),
        ('"1X" is not a size', "decrypt a b --key-file k --range 1X:1"),
        ("nothing to verify", "verify a --key-file k --range 5:0"),
        ("--iv is required", "encrypt a b --key-file k --format ctr"),
        ("--pbkdf2 does not go with encrypt --format cob", "encrypt a b --key-file k --pbkdf2"),
        ("--cipher is required", "encrypt a b --format openssl --pass stdin"),
        ("--context does not go", "encrypt a b --format openssl --context c"),
        ("aes-256-cbc", "encrypt a b --format openssl --cipher aes-256-gcm"),
        ("--iter: give 1", "encrypt a b --format openssl --iter 0"),
        ("is no digest", "encrypt a b --format openssl --md shake128"),
        ("is not set", "encrypt a b --format openssl --cipher aes-128-ctr --pass env:NO_SUCH"),
        ("the others have no tags", "verify a --format openssl"),
        ("limit of 900 bytes", "encrypt a b --key-file k --context " + "c" * 901),
    ],
    ids=lambda text: text[:40],
)
def test_wrong_usage_has_status_2(programs, cause, arguments):
    programs.fails(cause, "aes", *arguments.split(), status=2)


def test_the_input_and_the_key_are_never_replaced(programs):
    seal(programs, 100)
    os.link("plain", "hard")
    os.symlink("plain", "soft")
    os.mkdir("folder")
    encrypt = ["aes", "encrypt", *WITH_KEY, "--force"]
    for output in ["plain", "hard", "soft", "folder/../plain"]:
        programs.fails("are the same file", *encrypt, "plain", output, ranks=1 + (output == "soft"))
    for redirection, paths in [("<plain", ["-", "hard"]), (">>plain", ["soft", "-"])]:
        shell = ["bash", "-c", f'"$@" {redirection}', "bash"]
        programs.fails("are the same file", *encrypt, *paths, wrapper=shell)
    programs.fails("is never replaced", *encrypt, "plain", "key")
    for name in ["plain", "key"]:
        programs.fails("exists and is no report", *encrypt, "plain", "new", "--report", name)
    programs.run("info", "--report", "earlier")
    programs.fails("are the same file", *encrypt, "earlier", "new", "--report", "earlier")


def test_what_stands_in_the_way_is_named(programs):
    seal(programs, 100_000)
    encrypt = ["aes", "encrypt", "plain", *WITH_KEY]
    programs.fails('"sealed" exists. Pass --force', *encrypt, "sealed", ranks=2)
    programs.fails("its folder does not exist", *encrypt, "no/where")
    programs.fails("No space left on device", *encrypt, "/dev/full")
    programs.fails("needs at least 4 MiB of host memory", *encrypt, "new", "--host-memory=1M")
    programs.fails("Raise --device-memory", *encrypt, "new", "--device-memory=8K", ranks=2)
    programs.fails("more bytes than its size", "aes", "encrypt", "/proc/version", "new", *WITH_KEY)
    Path("key").write_text(KEY[:48])
    programs.fails("the key has 192 bits", *encrypt, "new")


def test_standard_streams_that_are_closed_or_taken(programs):
    seal(programs, 100)
    for cause, redirection, arguments in [
        ("cannot read standard input", "<&-", "encrypt - new --key-file key"),
        ("cannot write standard output", "<&- >&-", "decrypt sealed - --key-file key"),
        ("both the input and its key", "< <(cat key)", "encrypt - new --key-file /dev/stdin"),
    ]:
        shell = ["bash", "-c", f'"$@" {redirection}', "bash"]
        programs.fails(cause, "aes", *arguments.split(), wrapper=shell)


def test_a_replaced_output_of_decryption_is_private(programs):
    plain = seal(programs, 100)
    Path("back").write_text("open to all")
    os.chmod("back", 0o666)
    programs.run("aes", "decrypt", "sealed", "back", *WITH_KEY, "--force")
    assert Path("back").read_bytes() == plain
    assert Path("back").stat().st_mode & 0o777 == 0o600
