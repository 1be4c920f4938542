import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def compiled(programs, compiler, *arguments):
    cache = (programs.build / "CMakeCache.txt").read_text()
    found = re.search(rf"^{compiler}:\w+=(.+)$", cache, re.MULTILINE)
    if not found:
        pytest.skip("the build has no CUDA")
    mpi = re.search(r"^MPI_C_HEADER_DIR:\w+=(.+)$", cache, re.MULTILINE)
    assert mpi
    flags = ["-std=c++20", "-DOMPI_SKIP_MPICXX", f"-I{mpi[1]}", f"-I{HERE.parent.parent}/include"]
    return subprocess.run(
        [found[1], *flags, *arguments], capture_output=True, text=True, check=False
    )


def complaints(programs, compiler, *arguments):
    result = compiled(programs, compiler, *arguments)
    assert result.returncode != 0
    return [line for line in result.stderr.splitlines() if "static assertion failed" in line]


def test_each_misuse_fails_with_its_sentence(programs):
    source = HERE / "misuse.txt"
    said = complaints(programs, "CMAKE_CXX_COMPILER", "-fsyntax-only", "-x", "c++", source)
    wanted = re.findall(r"^// (.+)\n\w", source.read_text(), re.MULTILINE)
    assert len(wanted) > 15
    assert [words for words in wanted if not any(words in line for line in said)] == []


def test_nvcc_names_a_lambda_that_is_not_wrapped(programs):
    Path("plain.cu").write_text(
        "#include <spillway/launch.hpp>\nusing namespace spillway;\n"
        'void f(Array<int, 1>& u) { u = map("", read(u), [](int x) { return x; }); }\n'
    )
    flags = ["--extended-lambda", "--expt-relaxed-constexpr", "-c", "plain.cu"]
    assert "wrap it in SPILLWAY_KERNEL" in complaints(programs, "CMAKE_CUDA_COMPILER", *flags)[0]


def write_program(*statements):
    Path("user.cu").write_text(
        "#include <spillway/spillway.hpp>\nusing namespace spillway;\n"
        "void f(Runtime& runtime, Array<float, 2>& u) {\n" + ";\n".join(statements) + ";\n}\n"
    )


def test_braces_get_one_sentence_in_every_call_and_no_other_error(programs):
    box = "{{}, u.shape()}"
    calls = [
        'generate("", runtime, {4, 4}, SPILLWAY_KERNEL((Index<2>) { return 0; }))',
        'map("", {4, 4}, read(u), SPILLWAY_KERNEL((float x) { return x; }))',
        f'for_each("", {box}, update(u), SPILLWAY_KERNEL((float&) {{}}))',
        f'for_each_tile("", {box}, update(u), [](auto, auto) {{}})',
        f'sweep("", forward<1>(0), {box}, update(u), SPILLWAY_KERNEL((int&, float&) {{}}))',
        f'sum("", {box}, read(u), SPILLWAY_KERNEL((float x) {{ return x; }}))',
        f'histogram("", 4, {box}, read(u), SPILLWAY_KERNEL((float) {{ return 0; }}))',
    ]
    write_program(*calls)
    said = compiled(programs, "CMAKE_CXX_COMPILER", "-fsyntax-only", "-x", "c++", "user.cu").stderr
    assert said.count("error:") == said.count("in braces needs its type") == len(calls)


@pytest.mark.parametrize(
    "compiler",
    [
        ["CMAKE_CXX_COMPILER", "-Werror", "-fsyntax-only", "-x", "c++"],
        ["CMAKE_CUDA_COMPILER", "--extended-lambda", "--expt-relaxed-constexpr", "-c"],
    ],
)
def test_a_float_cell_that_is_taken_as_an_integer_gets_a_warning(programs, compiler):
    parameters = ["float", "const double&", "auto", "int"]  # On lines 4 to 7. Line 1 includes.
    kernels = [f"SPILLWAY_KERNEL((float&, {each}, Index<2>) {{}})" for each in parameters]
    write_program(*[f'for_each("", write(u), read(u), position, {each})' for each in kernels])
    result = compiled(programs, *compiler, "user.cu")
    assert result.returncode == 0, result.stderr
    assert "takes a floating-point cell as an integer" in result.stderr
    assert set(re.findall(r"user\.cu[:(](\d+)", result.stderr)) - {"1"} == {"7"}, result.stderr
