"""Folders of files."""

import os
import shutil
from pathlib import Path

import pytest
from sealing import (
    HEADER,
    KEY,
    SMALL,
    WITH_KEY,
    cryptography,
    flip,
    openssl,
    tree,
    with_password,
    write,
)

ODD_NAMES = ["-", "a b/é\n.txt", ".hidden", "x.partial-0000001f", "n" * 255, os.fsdecode(b"\xff")]


@pytest.fixture
def data(programs):
    Path("key").write_text(KEY)
    Path("password").write_text("word\n")
    for number in range(80):
        write(f"data/{number % 3}/{number}", number**3 // 9)
    for name in [*ODD_NAMES, "x"]:
        write(f"data/{name}", 16384)
    write("data/large", 24_000_000)
    Path("data/empty/folder").mkdir(parents=True)
    return tree("data")


def test_a_folder_comes_back_on_another_number_of_ranks(programs, data):
    os.link("data/x", "data/twin")
    os.symlink("..", "data/loop")
    os.symlink("x", "data/link")
    os.mkfifo("data/pipe")
    said = programs.run("aes", "encrypt", "data/", "sealed", *WITH_KEY, ranks=4).stderr
    assert 'left out: "data/link" and 2 more' in said
    assert "89 files encrypted" in said
    salts = [content[:24] for content in tree("sealed").values() if content]
    assert len(set(salts)) == 89
    assert "89 files verified" in programs.run("aes", "verify", "sealed", *WITH_KEY).stderr

    programs.run("aes", "decrypt", "sealed", "back", *WITH_KEY, *SMALL, ranks=3)
    assert tree("back") == {**data, "twin": data["x"]}
    assert {path.stat().st_mode & 0o777 for path in Path("back").rglob("*")} == {0o600, 0o700}
    assert os.stat("back/large").st_mtime_ns == os.stat("data/large").st_mtime_ns
    cryptography()("decrypt", "sealed/large", "theirs", "key", "")
    assert Path("theirs").read_bytes() == data["large"]


@pytest.mark.parametrize("cipher", ["aes-128-ctr", "aes-256-cbc"])
def test_a_folder_with_a_password(programs, data, cipher):
    flags = with_password(cipher, "--iter=2")
    programs.run("aes", "encrypt", "data", "sealed", *flags, ranks=2)
    for name in ["0/0", "1/79", "large"]:
        theirs = [f"-{cipher}", "-iter", 2, "-pass", "pass:word", "-in", f"sealed/{name}"]
        assert openssl("-d", *theirs) == data[name]
    programs.run("aes", "decrypt", "sealed", "back", *flags, ranks=3)
    assert tree("back") == data
    assert "88 already finished" in programs.run("aes", "encrypt", "data", "sealed", *flags).stderr


def test_a_rerun_skips_finished_files_and_removes_partial_ones(programs, data):
    encrypt = ["aes", "encrypt", "data", "sealed", *WITH_KEY]
    programs.run(*encrypt)
    first = tree("sealed")
    shutil.rmtree("sealed/1")
    os.rename("sealed/2/5", "sealed/2/5.partial-9a0b1c2d")
    write("sealed/" + "n" * 231 + ".partial-00000007", 5)
    write("sealed/x.partial-12", 5)
    assert "28 files encrypted, 60 already finished" in programs.run(*encrypt, ranks=3).stderr
    second = tree("sealed")
    assert second.keys() == first.keys() | {"x.partial-12"}
    redone = {name for name in first if first[name] != second[name]}
    assert redone == {"2/5", *(name for name in first if name.startswith("1/"))}

    os.remove("sealed/x.partial-12")
    decrypt = ["aes", "decrypt", "sealed", "back", *WITH_KEY]
    programs.run(*decrypt)
    os.remove("back/large")
    assert "1 file decrypted, 87 already finished" in programs.run(*decrypt, ranks=2).stderr
    assert tree("back") == data


def test_an_output_of_another_key_or_content_is_not_taken_for_finished(programs, data):
    encrypt = ["aes", "encrypt", "data", "sealed", *WITH_KEY]
    programs.run(*encrypt)
    flip("data/large", 20_000_000)
    programs.fails('1 of 88 files failed:\n       "sealed/large" exists', *encrypt, ranks=3)
    said = programs.fails("88 of 88 files failed", *encrypt, "--context=new", ranks=2).stderr
    assert "... and 68 more" in said
    assert "88 files encrypted" in programs.run(*encrypt, "--force").stderr


@pytest.mark.parametrize("flags", [WITH_KEY, with_password("aes-128-cbc")])
def test_a_change_is_found_though_its_time_is_put_back(programs, flags):
    Path("key").write_text(KEY)
    Path("password").write_text("word\n")
    write("data/file", 100_000)
    encrypt = ["aes", "encrypt", "data", "sealed", *flags]
    programs.run(*encrypt)
    before = os.stat("data/file")
    os.chmod("data/file", 0o600)
    assert "1 already finished" in programs.run(*encrypt).stderr
    flip("data/file", 99_999)
    os.utime("data/file", ns=(before.st_atime_ns, before.st_mtime_ns))
    programs.fails('"sealed/file" exists, and was not made', *encrypt)


def test_a_folder_whose_encryption_has_not_finished_does_not_verify(programs):
    Path("key").write_text(KEY)
    write("data/small", 5)
    write("data/large", 60_000_000)
    encrypt = ["aes", "encrypt", "data", "sealed", *WITH_KEY]
    limited = ["bash", "-c", 'ulimit -f 40000; exec "$@"', "bash"]
    assert "1 of 2 files failed" in programs.start(*encrypt, wrapper=limited).stderr
    programs.fails("has not finished", "aes", "verify", "sealed", *WITH_KEY, ranks=2)
    assert programs.start("aes", "decrypt", "sealed", "back", *WITH_KEY).returncode == 1
    assert os.listdir("back") == ["small"]
    programs.run(*encrypt)
    programs.run("aes", "verify", "sealed", *WITH_KEY)


def test_bad_files_are_named_and_the_others_done(programs, data):
    programs.run("aes", "encrypt", "data", "sealed", *WITH_KEY)
    flip("sealed/large", HEADER + 1400 * 16400)
    flip("sealed/1/40", 100)
    write("sealed/stranger", 100)
    result = programs.start("aes", "decrypt", "sealed", "back", *WITH_KEY, ranks=3)
    assert result.returncode == 1
    for cause in [
        "3 of 89 files failed",
        '"sealed/large" is damaged: chunk 1400 (',
        '"sealed/1/40" is damaged, truncated or extended: chunk 0 (',
        'wrong key or context for "sealed/stranger"',
    ]:
        assert result.stderr.count(cause) == 1
    assert tree("back") == {name: data[name] for name in data.keys() - {"large", "1/40"}}


def test_a_killed_run_is_finished_by_the_next(programs):
    Path("password").write_text("word\n")
    for number in range(200):
        write(f"data/{number}", number)
    flags = with_password("aes-128-cbc", "--iter=3000")
    with programs.job("aes", "encrypt", "data", "sealed", *flags) as job:
        job.until(lambda: any(Path().glob("sealed/[0-9]*")))
        job.kill()
        job.end()
    programs.run("aes", "encrypt", "data", "sealed", *flags, ranks=2)
    programs.run("aes", "decrypt", "sealed", "back", *flags)
    assert tree("back") == tree("data")


def test_a_folder_that_is_being_refreshed_is_locked_and_a_killed_refresh_does_not_verify(programs):
    Path("password").write_text("word\n")
    Path("key").write_text(KEY)
    for number in range(200):
        write(f"data/{number}", number)
    programs.run("aes", "encrypt", "data", "sealed", *WITH_KEY)
    slow = with_password("aes-128-ctr", "--iter=20000000")
    with programs.job("aes", "encrypt", "data", "sealed", *slow, "--force") as job:
        job.until(Path("sealed/.spillway-unfinished").exists)
        second = programs.start("aes", "encrypt", "data", "sealed", *WITH_KEY, "--force")
        assert "in use by another run" in second.stderr
        job.kill()
        job.end()
    programs.fails("has not finished", "aes", "verify", "sealed", *WITH_KEY)
    programs.run("aes", "encrypt", "data", "sealed", *WITH_KEY, "--force")
    assert "200 files verified" in programs.run("aes", "verify", "sealed", *WITH_KEY).stderr


def test_a_file_that_is_added_during_the_run_is_an_error(programs):
    Path("password").write_text("word\n")
    write("data/old", 5)
    slow = with_password("aes-128-ctr", "--iter=2000000")
    with programs.job("aes", "encrypt", "data", "sealed", *slow) as job:
        job.until(Path("sealed").exists)
        write("data/new", 5)
        status, said = job.end()
    assert status == 1
    assert '"data/new" was added during the run' in said


def test_outputs_that_would_reach_into_the_input_are_refused(programs):
    Path("key").write_text(KEY)
    write("data/inner/file", 5)
    os.symlink("data", "alias")
    for source, target in [("data", "alias/"), ("data", "alias/new"), ("data/inner", "data")]:
        programs.fails("lies in the other", "aes", "encrypt", source, target, *WITH_KEY, "--force")
    encrypt = ["aes", "encrypt", "data", "out", *WITH_KEY, "--force"]
    programs.fails("among the files", *encrypt, "--report", "data/inner/new")
    os.mkdir("out")
    Path("out/.spillway-unfinished").touch()
    os.symlink("../data/inner", "out/inner")
    programs.fails("a file or a link has its name", *encrypt)
    os.remove("out/inner")
    os.mkdir("out/inner")
    os.link("data/inner/file", "out/inner/file")
    programs.fails("are the same file", *encrypt)
    os.remove("out/inner/file")
    os.symlink("../../data/inner/file", "out/inner/file")
    programs.fails("it is not a regular file", *encrypt)


def test_what_a_folder_does_not_go_with(programs):
    Path("key").write_text(KEY)
    os.mkdir("data")
    for cause, arguments in [
        ("--format ctr cannot take a folder", f"encrypt data out --format ctr --iv {KEY[:32]}"),
        ("--range is for one file", "decrypt data out --range 0:1"),
        ("cannot be written to a pipe", "encrypt data -"),
    ]:
        programs.fails(cause, "aes", *arguments.split(), *WITH_KEY, status=2)
    programs.fails("a file or a link has its name", "aes", "encrypt", "data", "key", *WITH_KEY)
    shutil.copy("key", "data/key")
    said = programs.run("aes", "encrypt", "data", "out", "--key-file", "data/key").stderr
    assert "lies in the folder that it encrypts" in said
    os.makedirs("data" + "/d" * 257)
    programs.fails("limit of 256 levels", "aes", "encrypt", "data", "deep", *WITH_KEY)
