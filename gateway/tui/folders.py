"""Folders shortened for a narrow column, in such a way that two clones of one name still differ."""

from pathlib import PurePath

from rich.cells import cell_len

from host.desk.asks.display import from_home


def short_folders(folders: list[str], cells: int) -> list[str]:
    """One may be wider than `cells`, if nothing shorter tells it from another."""
    paths = [PurePath(from_home(folder)) for folder in folders]
    return [_short(path, paths, cells) if folder else "" for folder, path in zip(folders, paths, strict=True)]


def _short(path: PurePath, others: list[PurePath], cells: int) -> str:
    if cell_len(str(path)) <= cells:
        return str(path)
    upwards = path.parts[::-1]
    telling = {0, *(_first_difference(upwards, other.parts[::-1]) for other in others if other != path)}
    if telling == {0} and cell_len(path.name) > cells:
        return f"…{path.name[-cells:]}" if _ends_alone(path, others, cells) else path.name
    parts: list[str] = []
    for depth, part in enumerate(upwards):
        if depth in telling:
            parts.append(part)
        elif parts[-1] != "…":
            parts.append("…")
    return str(PurePath(*parts[::-1]))


def _first_difference(ours: tuple[str, ...], theirs: tuple[str, ...]) -> int:
    return next((depth for depth, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]), 0)


def _ends_alone(path: PurePath, others: list[PurePath], cells: int) -> bool:
    return not any(other != path and other.name.endswith(path.name[-cells:]) for other in others)
