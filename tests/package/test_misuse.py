import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def complaints(programs, compiler, *arguments):
    cache = (programs.build / "CMakeCache.txt").read_text()
    found = re.search(rf"^{compiler}:\w+=(.+)$", cache, re.MULTILINE)
    if not found:
        pytest.skip("the build has no CUDA")
    mpi = re.search(r"^MPI_C_HEADER_DIR:\w+=(.+)$", cache, re.MULTILINE)
    assert mpi
    flags = ["-std=c++20", "-DOMPI_SKIP_MPICXX", f"-I{mpi[1]}", f"-I{HERE.parent.parent}/include"]
    result = subprocess.run(
        [found[1], *flags, *arguments], capture_output=True, text=True, check=False
    )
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
