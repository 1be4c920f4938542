import json
import os
import socket


def test_lists_each_rank_with_what_it_was_given(programs):
    flags = ["--device-memory", "1.5 MB", "--threads", 3, "--scratch", programs.folder]
    result = programs.run("info", "--json", *flags, ranks=3, env={"SPILLWAY_HOST_MEMORY": "64M"})
    ranks = json.loads(result.stdout)
    assert [rank["rank"] for rank in ranks] == [0, 1, 2]
    for rank in ranks:
        assert rank["host"] == socket.gethostname()
        assert (rank["device_budget"], rank["host_budget"]) == (1_500_000, 64 << 20)
        assert (rank["threads"], rank["transport"]) == (3, "mpi")
        assert rank["scratch"] == str(programs.folder)
        assert rank["device"] == os.environ.get("SPILLWAY_DEVICE", rank["device"])


def test_ranks_share_the_memory_of_their_node(programs):
    def host_budget(ranks):
        return json.loads(programs.run("info", "--json", ranks=ranks).stdout)[0]["host_budget"]

    assert host_budget(4) < 0.4 * host_budget(1)


def test_the_table_has_a_row_for_each_rank(programs):
    lines = programs.run("info", "--device", "cpu", ranks=2).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["rank", "0", "1"]


def test_the_default_scratch_folder_is_never_in_memory(programs):
    result = programs.run("info", "--json", env={"TMPDIR": "/dev/shm"})
    assert json.loads(result.stdout)[0]["scratch"] != "/dev/shm"
