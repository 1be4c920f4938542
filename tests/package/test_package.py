import os
import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
SOURCE = HERE.parent.parent


def run(*command, cwd=None):
    words = [str(word) for word in command]
    result = subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def build_and_run_outside_project(programs, *settings):
    cache = (programs.build / "CMakeCache.txt").read_text().splitlines()
    inherited = ("SPILLWAY_CUDA:", "CMAKE_CUDA_ARCHITECTURES:", "CMAKE_CXX_COMPILER:")
    same_tools = [f"-D{line}" for line in cache if line.startswith(inherited)]
    run("cmake", "-S", HERE / "project", "-B", "outside", *same_tools, *settings)
    run("cmake", "--build", "outside", "--parallel", len(os.sched_getaffinity(0)))
    result = run(os.environ["MPIEXEC"], "-n", 2, "outside/squares")
    assert result.stdout == f"{999 * 1000 * 1999 // 6}\n"
    assert result.stderr.count('warning: "whole" takes a floating-point cell as an integer') == 1


def test_find_package_works_on_a_cpack_archive_unpacked_anywhere(programs):
    run("cpack", "--config", programs.build / "CPackConfig.cmake", "-B", programs.folder / "made")
    (archive,) = Path("made").glob("spillway-*.tar.gz")
    Path("prefix").mkdir()
    run("tar", "xf", archive, "-C", "prefix", "--strip-components=1")
    assert "threads" in run("prefix/bin/spillway-info").stdout
    build_and_run_outside_project(programs, f"-DCMAKE_PREFIX_PATH={programs.folder / 'prefix'}")


def test_cmake_install_gives_every_public_header(programs):
    run("cmake", "--install", programs.build, "--prefix", "prefix")

    def headers(root):
        return {path.relative_to(root) for path in (root / "include").rglob("*.hpp")}

    assert headers(Path("prefix")) == headers(SOURCE)


def test_the_installed_tutorial_links_to_installed_examples(programs):
    run("cmake", "--install", programs.build, "--prefix", "prefix")
    (tutorial,) = Path("prefix").rglob("tutorial.md")
    links = re.findall(r"\]\((\.\./[^)#]+)", tutorial.read_text())
    assert links
    assert [link for link in links if not (tutorial.parent / link).exists()] == []


def test_fetch_content_works_from_a_git_url_without_the_applications_dependencies(programs):
    for name in ("include", "scripts", "src", "docs"):
        shutil.copytree(SOURCE / name, Path("origin") / name)
    for name in ("CMakeLists.txt", "LICENSE", "README.md"):
        shutil.copy(SOURCE / name, "origin")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *step, cwd="origin")
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("CLI11", "GTest", "OpenSSL")]
    url = (programs.folder / "origin").as_uri()
    build_and_run_outside_project(programs, f"-DSPILLWAY_GIT={url}", *hidden)
