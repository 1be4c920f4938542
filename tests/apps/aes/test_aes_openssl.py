"""The formats of openssl enc."""

import random
from pathlib import Path

import pytest
from sealing import SMALL, WITH_KEY, openssl, seal, with_password, write

IV = "f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff"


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
def test_raw_ctr_writes_what_openssl_writes(programs, size, bits, iv, ranks, budgets):
    dice = random.Random(size)
    key = dice.randbytes(bits // 8).hex()
    Path("key").write_text(key + "\n")
    Path("plain").write_bytes(dice.randbytes(size))
    expected = openssl(f"-aes-{bits}-ctr", "-K", key, "-iv", iv, "-in", "plain")
    flags = ["--format", "ctr", "--key-file", "key", "--iv", iv]

    _, report = programs.report("aes", "encrypt", "plain", "cipher", *flags, *budgets, ranks=ranks)
    assert Path("cipher").read_bytes() == expected
    assert report["bytes_to_scratch"] == 0
    programs.run("aes", "decrypt", "cipher", "back", *flags)
    assert Path("back").read_bytes() == Path("plain").read_bytes()
    assert Path("back").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("cipher", "derivation", "size", "ranks"),
    [
        ("aes-128-ctr", "", 0, 2),
        ("aes-192-ctr", "--md md5", 1_000_003, 1),
        ("aes-256-ctr", "--pbkdf2", 70_001, 3),
        ("aes-128-cbc", "--iter 77 --md sha512", 0, 1),
        ("aes-128-cbc", "--md sha1", 15, 3),
        ("aes-192-cbc", "--pbkdf2 --iter 1", 48, 4),
        ("aes-256-cbc", "", 1_000_001, 2),
        ("aes-256-cbc", "--pbkdf2", 9_000_000, 1),
    ],
)
def test_password_files_go_both_ways(programs, cipher, derivation, size, ranks):
    plain = write("plain", size)
    Path("password").write_text("correct horse ß \nand a second line\n")
    ours = with_password(cipher, *derivation.split(), *(SMALL if size % 2 else []))
    theirs = [f"-{cipher}", "-pass", "file:password", *derivation.replace("--", "-").split()]

    said = programs.run("aes", "encrypt", "plain", "ours", *ours, ranks=ranks).stderr
    assert openssl("-d", *theirs, "-in", "ours") == plain
    assert said.count("no authentication") == 1
    assert said.count("CBC encryption is serial") == cipher.count("cbc")
    openssl(*theirs, "-in", "plain", "-out", "theirs")
    said = programs.run("aes", "decrypt", "theirs", "back", *ours, ranks=ranks).stderr
    assert Path("back").read_bytes() == plain
    assert said.count("no authentication") == 1
    first, length = size // 3, size - size // 3 - size // 7
    programs.run("aes", "decrypt", "theirs", "part", *ours, "--range", f"{first}:{length}")
    assert Path("part").read_bytes() == plain[first : first + length]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (b"secret", ""),
        (b"x" * 1023 + b"\n", ""),
        (b"secret\r\n", "a carriage return"),
        (b"\xef\xbb\xbfsecret\n", "a byte order mark"),
    ],
    ids=range(4),
)
def test_a_password_file_means_what_it_means_to_openssl(programs, content, warning):
    plain = write("plain", 50)
    Path("password").write_bytes(content)
    said = programs.run("aes", "encrypt", "plain", "ours", *with_password("aes-128-ctr")).stderr
    assert openssl("-d", "-aes-128-ctr", "-pass", "file:password", "-in", "ours") == plain
    assert (f"the password includes {warning}" in said) == bool(warning)


def test_passwords_that_openssl_would_cut_short_are_refused(programs):
    write("plain", 50)
    for cause, content in [
        ("zero byte", "secret".encode("utf-16")),
        ("longer than 1,023 bytes", b"x" * 1024),
        ("is empty", b"\nsecret\n"),
    ]:
        Path("password").write_bytes(content)
        programs.fails(cause, "aes", "encrypt", "plain", "ours", *with_password("aes-128-ctr"))


def test_a_password_from_a_variable_and_from_standard_input(programs):
    plain = write("plain", 5000)
    flags = ["--format=openssl", "--cipher=AES-256-CBC", "--pbkdf2", "--pass"]
    programs.run("aes", "encrypt", "plain", "ours", *flags, "env:WORD", env={"WORD": "a b"})
    assert openssl("-d", "-aes-256-cbc", "-pbkdf2", "-pass", "pass:a b", "-in", "ours") == plain
    piped = ["bash", "-c", 'echo "a b" | "$@"', "bash"]
    programs.run("aes", "decrypt", "ours", "back", *flags, "stdin", ranks=3, wrapper=piped)
    assert Path("back").read_bytes() == plain


def test_what_can_be_seen_of_a_wrong_password_or_format_is_named(programs):
    seal(programs, 100)
    Path("password").write_text("wrong")
    # A fixed salt, since one wrong key in 256 gives a valid padding.
    body = openssl("-aes-256-cbc", "-pass", "pass:right", "-S", "01" * 8, "-in", "plain")
    theirs = b"Salted__" + b"\1" * 8 + body[-112:]
    decrypt = ["aes", "decrypt", "theirs", "back"]
    for cause, content in [
        ("wrong password", theirs),
        ("is truncated", theirs[:-1]),
        ("is truncated", theirs[:16]),
        ('does not start with "Salted__"', Path("sealed").read_bytes()),
        ("base64", openssl("-aes-256-cbc", "-a", "-pass", "pass:wrong", "-in", "plain")),
    ]:
        Path("theirs").write_bytes(content)
        programs.fails(cause, *decrypt, *with_password("aes-256-cbc"))
    Path("theirs").write_bytes(theirs)
    programs.fails("Read it with --format openssl", *decrypt, *WITH_KEY)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("-S a1b2c3d4e5f60718 -pbkdf2", "--salt A1B2C3D4E5F60718 --pbkdf2"),
        ("-S 0f1", "--salt 0f1"),
        ("-nosalt", "--nosalt"),
        ("-nosalt -iter 9", "--nosalt --iter 9"),
    ],
)
@pytest.mark.parametrize("cipher", ["aes-256-cbc", "aes-128-ctr"])
def test_a_file_without_a_header_takes_its_salt_from_a_flag(programs, theirs, ours, cipher):
    Path("password").write_text("word\n")
    write("plain", 5000)
    sealed = openssl(f"-{cipher}", "-pass", "file:password", "-in", "plain", *theirs.split())
    Path("sealed").write_bytes(sealed)
    flags = with_password(cipher, *ours.split())
    programs.run("aes", "decrypt", "sealed", "back", *flags, ranks=2)
    assert Path("back").read_bytes() == Path("plain").read_bytes()
    assert "same key and IV" in programs.run("aes", "encrypt", "plain", "ours", *flags).stderr
    assert sealed.endswith(Path("ours").read_bytes())  # Before version 3, -S wrote a header too.
    Path("headless").write_bytes(Path("ours").read_bytes())
    programs.fails("pass --salt HEX", "aes", "decrypt", "headless", "o", *with_password(cipher))


def test_a_header_goes_before_a_salt_that_is_given(programs):
    Path("password").write_text("word\n")
    write("plain", 5000)
    Path("sealed").write_bytes(openssl("-aes-128-ctr", "-pass", "file:password", "-in", "plain"))
    programs.run("aes", "decrypt", "sealed", "back", *with_password("aes-128-ctr", "--salt=01"))
    assert Path("back").read_bytes() == Path("plain").read_bytes()
    for cause, flags in (("16 hex digits", ["--salt=xy"]), ("not both", ["--salt=1", "--nosalt"])):
        words = ["decrypt", "sealed", "o", *with_password("aes-128-ctr", *flags)]
        programs.fails(cause, "aes", *words, status=2)
