"""Made-up traces, whose right answers are known. Times are in microseconds."""

import json
from pathlib import Path

GPU = {"multiprocessors": 100, "peak_bandwidth": 2e12}


class Trace:
    def __init__(self, ranks=1, program="made-up"):
        self.events: list[dict] = [
            {"ph": "M", "pid": 0, "name": "spillway_trace", "args": {"version": 1}}
        ]
        self.lanes: dict[tuple[int, str], int] = {}
        for rank in range(ranks):
            name = {"name": f"rank {rank} on node"}
            self.events.append({"ph": "M", "pid": rank, "name": "process_name", "args": name})
            self.fact("program", rank, text=program)
            self.fact("end", rank)
            self.fact("device", rank, text="A GPU", **GPU)

    def fact(self, name, rank=0, **args):
        """Of the program, the device, a failure, a note, or a kernel's blocks."""
        self.events.append(
            {"ph": "i", "pid": rank, "tid": 0, "ts": 0, "cat": "fact", "name": name, "args": args}
        )

    def span(self, kind, name, start, duration, rank=0, lane=None, **args):
        usual = {"kernel": "compute", "wait": "host", "pass": "host", "call": "host"}
        key = (rank, lane or usual.get(kind, kind))
        if key not in self.lanes:
            self.lanes[key] = len(self.lanes) + 1
            place = {"pid": rank, "tid": self.lanes[key]}
            self.events.append(
                {"ph": "M", **place, "name": "thread_name", "args": {"name": key[1]}}
            )
        place = {"pid": rank, "tid": self.lanes[key], "ts": start, "dur": duration}
        self.events.append({"ph": "X", **place, "cat": kind, "name": name, "args": args})

    def kernel(self, name, start, duration, blocks=8000, **more):
        """Eight of its blocks fit a multiprocessor, and fill half of it."""
        shape = {"grid": f"{blocks} x 1 x 1", "block": "128 x 1 x 1", "registers": 64}
        fit = {"shared_bytes": 1024, "resident": 8, "occupancy": 0.5, "limit": "registers"}
        self.span("kernel", name, start, duration, **{"function": "f", **shape, **fit, **more})

    def blocks(self, name, rows, threads=128, rank=0):
        """A row is a block's multiprocessor, start and end in nanoseconds, and busy threads."""
        table = " ".join(",".join(map(str, row)) for row in rows)
        self.fact("blocks", rank, text=name, threads=threads, total=len(rows), table=table)

    def save(self, path="run.json"):
        Path(path).write_text(json.dumps({"traceEvents": self.events}))
        return path


def summary_of(programs, path="run.json"):
    return json.loads(programs.run("trace", "summary", path, "--json").stdout)


def found(summary):
    return [finding["id"] for finding in summary["findings"]]


def spans_in(path="run.json"):
    """Read as any other tool would, with the name of each span's lane added."""
    events = json.loads(Path(path).read_text())["traceEvents"]
    lanes = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    return [{"args": {}, **e, "lane": lanes[e["pid"], e["tid"]]} for e in events if e["ph"] == "X"]
