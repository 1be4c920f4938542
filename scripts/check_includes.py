"""Checks every #include of the project's own files against the table in docs/architecture.md."""

import re
import sys
from pathlib import Path

PUBLIC = "include/spillway"
KERNEL = "include/spillway/detail/kernel"
HOST = "include/spillway/detail/host"


def read_layers(manual: str) -> dict[str, set[str]]:
    """Each folder of the table, with the folders and files that it may include."""
    rows = re.findall(r"^\| `((?:include|src|apps)[\w/]*)` \|.*\|(.*)\|$", manual, re.MULTILINE)
    by_name = {Path(folder).name: folder for folder, _ in rows} | {"public": PUBLIC}
    return {
        folder: {folder}
        | {by_name.get(name, f"{PUBLIC}/{name}") for name in re.findall(r"`([\w.]+)`", allowed)}
        for folder, allowed in rows
    }


def layer_of(path: str, layers: dict[str, set[str]]) -> str | None:
    """The innermost folder of the table that holds `path`."""
    return max((each for each in layers if path.startswith(each + "/")), key=len, default=None)


def may_include(layer: str, target: str, layers: dict[str, set[str]]) -> bool:
    allowed = layers[layer]
    if layer.startswith("src/"):
        allowed = allowed | {PUBLIC, KERNEL, HOST}
    return target in allowed or layer_of(target, layers) in allowed


def complaints(root: Path) -> list[str]:
    layers = read_layers((root / "docs/architecture.md").read_text())
    found = []
    for top in ("include", "src", "apps"):
        for path in sorted((root / top).rglob("*")):
            if path.suffix not in (".h", ".c", ".hpp", ".cpp", ".cu"):
                continue
            name = path.relative_to(root).as_posix()
            layer = layer_of(name, layers)
            if layer is None:
                found.append(f"{name}: its folder is not in the table")
                continue
            for header in re.findall(r'^#include ["<](.+)[">]', path.read_text(), re.MULTILINE):
                places = [path.parent / header] + [
                    root / at / header for at in ("include", "src", "apps")
                ]
                own = [
                    place.resolve().relative_to(root).as_posix()
                    for place in places
                    if place.is_file()
                ]
                if own and not may_include(layer, own[0], layers):
                    found.append(f"{name}: {layer} may not include {own[0]}")
    return found


if __name__ == "__main__":
    problems = complaints(Path(sys.argv[1]).resolve())
    if problems:
        sys.exit("\n".join([*problems, "docs/architecture.md says what each folder may include."]))
