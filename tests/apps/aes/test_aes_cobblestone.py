"""The authenticated format, from file to file."""

import shutil
from pathlib import Path

import pytest
from sealing import (
    CHUNK,
    HEADER,
    KEY,
    SEALED_CHUNK,
    SMALL,
    TINY,
    WITH_KEY,
    cryptography,
    flip,
    seal,
    with_password,
    write,
)


@pytest.mark.parametrize(
    ("size", "bits", "context", "ranks", "budgets"),
    [
        (0, 256, "", (3, 2), []),
        (1, 128, "run 7, «é»", (1, 1), []),
        (CHUNK - 1, 256, "c" * 900, (1, 1), TINY),
        (3 * CHUNK, 128, "", (4, 3), TINY),
        (14 * CHUNK + 1, 256, "", (1, 2), SMALL),
        (30_000_017, 256, "a", (3, 1), ["--weights=3,1,2"]),
    ],
)
def test_files_go_both_ways_with_cryptography(programs, size, bits, context, ranks, budgets):
    theirs = cryptography()
    programs.run("aes", "keygen", "key", "--bits", bits)
    plain = write("plain", size)
    flags = [*WITH_KEY, "--context", context]
    _, report = programs.report("aes", "encrypt", "plain", "ours", *flags, *budgets, ranks=ranks[0])
    assert report["bytes_to_scratch"] == 0
    theirs("decrypt", "ours", "by them", "key", context)
    assert Path("by them").read_bytes() == plain

    theirs("encrypt", "plain", "theirs", "key", context)
    result = programs.run("aes", "decrypt", "theirs", "by us", *flags, ranks=ranks[1])
    assert Path("by us").read_bytes() == plain
    assert Path("by us").stat().st_mode & 0o777 == 0o600
    assert "authentication" not in result.stderr


def test_ranks_and_budgets_need_not_be_those_of_the_writer(programs):
    plain = seal(programs, 2_000_000, *SMALL, ranks=3)
    assert Path("sealed").stat().st_size == HEADER + len(plain) + 16 * 123
    programs.run("aes", "decrypt", "sealed", "back", *WITH_KEY, *TINY, "--shuffle=5", ranks=2)
    assert Path("back").read_bytes() == plain
    before = programs.files()
    assert "is authentic" in programs.run("aes", "verify", "sealed", *WITH_KEY, ranks=4).stderr
    assert programs.files() == before
    programs.run("aes", "encrypt", "plain", "again", *WITH_KEY)
    assert Path("again").read_bytes()[:24] != Path("sealed").read_bytes()[:24]


def test_a_wrong_key_or_context_is_named(programs):
    seal(programs, 100, "--context", "tuesday")
    decrypt = ["aes", "decrypt", "sealed", "back", *WITH_KEY]
    programs.fails('wrong key or context for "sealed"', *decrypt, "--context", "monday", ranks=2)
    Path("key").write_text(KEY[::-1])
    programs.fails('wrong key or context for "sealed"', *decrypt, "--context", "tuesday")


def chunk(number):
    return slice(HEADER + number * SEALED_CHUNK, HEADER + (number + 1) * SEALED_CHUNK)


def test_damage_is_placed_and_leaves_no_output(programs):
    seal(programs, 9 * CHUNK + 100)
    good = Path("sealed").read_bytes()
    decrypt = ["aes", "decrypt", "sealed", "back", *WITH_KEY]
    swapped = bytearray(good)
    swapped[chunk(2)], swapped[chunk(7)] = good[chunk(7)], good[chunk(2)]
    for cause, content, ranks in [
        ("chunk 2 (bytes 32856 to 49255, plaintext from byte 32768)", swapped, 3),
        ("chunk 3 (", good[: chunk(3).start] + good[chunk(4).start :], 1),
        ("truncated or extended: chunk 9 (bytes 147656 to 147770,", good[:-1], 2),
        ("truncated or extended: chunk 9 (", good + b"\n", 1),
        ("ends at byte 147656, before the tag of chunk 9", good[: chunk(9).start], 2),
        ("ends at byte 56, before the tag of chunk 0", good[:HEADER], 1),
        ("it has 55 bytes", good[:55], 1),
        ("it has 0 bytes", b"", 2),
    ]:
        Path("sealed").write_bytes(content)
        programs.fails(cause, *decrypt, ranks=ranks)
    for at in [0, 23, 24, 55, 56, chunk(4).stop - 17, chunk(4).stop - 1, len(good) - 1]:
        Path("sealed").write_bytes(good)
        flip("sealed", at)
        cause = f"chunk {(at - HEADER) // SEALED_CHUNK} (" if at >= HEADER else "(bytes 0 to 55)"
        programs.fails(cause, *decrypt, *TINY)
    programs.fails("chunk 9 (", "aes", "verify", "sealed", *WITH_KEY, ranks=2)
    Path("back").write_text("an earlier result")
    programs.fails("chunk 9 (", *decrypt, "--force", ranks=2)


def test_a_range_reads_only_its_chunks(programs):
    plain = seal(programs, 8 * CHUNK)
    decrypt = ["aes", "decrypt", "sealed", "part", *WITH_KEY, "--force", "--range"]
    for text, first, end, ranks in [
        ("0:1", 0, 1, 2),
        ("16383:2", 16383, 16385, 3),
        ("16K:32KiB", 16384, 49152, 1),
        ("20000:", 20000, None, 2),
        ("128K:", 0, 0, 1),
        ("0K:0", 0, 0, 2),
    ]:
        programs.run(*decrypt, text, ranks=ranks)
        assert Path("part").read_bytes() == plain[first:end]
    for text in ["131072:1", "131073:", "1T:0", f"{2**63 - 1}:{2**63 - 1}"]:
        programs.fails("holds 131072 bytes of plaintext", *decrypt, text)

    # What is sound in a damaged file can be had.
    flip("sealed", chunk(1).start)
    Path("sealed").write_bytes(Path("sealed").read_bytes()[: chunk(6).start])
    _, report = programs.report(*decrypt, "32K:64K")
    assert Path("part").read_bytes() == plain[2 * CHUNK : 6 * CHUNK]
    assert report["bytes_to_device"] < 5 * CHUNK
    programs.fails("chunk 1 (", *decrypt, "32767:5")
    programs.fails("is truncated", *decrypt, "32K:")


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("cobblestone-256", [*WITH_KEY, "--context", "sample"]),
        ("openssl-cbc", with_password("aes-256-cbc", "--pbkdf2")),
    ],
)
def test_files_of_the_first_release_open(programs, name, flags):
    shutil.copy(Path(__file__).with_name("samples") / name, "sealed")
    Path("key").write_text(KEY)
    Path("password").write_text("sample\n")
    programs.run("aes", "decrypt", "sealed", "back", *flags)
    assert Path("back").read_bytes() == b"spillway\n" * (1821 if "cobble" in name else 3)
