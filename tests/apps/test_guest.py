import pytest


@pytest.mark.parametrize(("level", "runtimes"), [("single", 1), ("serialized", 1), ("multiple", 2)])
def test_it_runs_at_the_hosts_thread_level_and_prints_nothing(programs, level, runtimes):
    result = programs.run("guest", level, ranks=2, env={"SPILLWAY_LOG": "debug"})
    assert result.stdout == f"{100_000 * runtimes}\n" * 2
    assert (programs.folder / "late.raw").read_bytes() == bytes(7)
