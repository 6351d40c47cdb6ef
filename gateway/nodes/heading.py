"""The two lines at the top of a node's screen, which tell one terminal and its folder from five others."""

from collections.abc import Sequence
from pathlib import PurePath

from gateway.nodes.pages import COLUMNS, columns, fit
from host.desk.asks.records import Ask
from host.desk.sessions.records import Session


def spread(left: str, right: str) -> str:
    """One row, with `right` whole at its end."""
    right = fit(right, COLUMNS // 2)
    left = fit(left, COLUMNS - columns(right) - bool(right))
    return left + " " * (COLUMNS - columns(left) - columns(right)) + right


def of_session(session: Session) -> list[str]:
    return _lines(session, session.project, session.branch)


def of_ask(ask: Ask, session: Session, slotted: Sequence[Session]) -> list[str]:
    """Where the project's name does not say which folder it is, more of the path takes the terminal's place."""
    if not (ask.folder and ask.project):
        return _lines(session, ask.project, session.branch)
    lines, folder = _lines(session, ask.project, ask.branch), PurePath(ask.folder)
    top = _top(ask, folder, session)
    twins = [PurePath(each.project_root) for each in slotted if each.project == ask.project and each.project_root]
    steps = [*_step_that_differs(top, twins), ask.project, *folder.relative_to(top).parts]
    if len(steps) > 1:
        lines[0] = _ending(f"{session.slot} ", "/".join(steps))
    return lines


def _lines(session: Session, project: str | None, branch: str | None) -> list[str]:
    terminal = (session.terminal or "").removeprefix("tmux ").partition(" ")[0]
    return [
        spread(f"{session.slot} {project or session.session}", terminal),
        fit(f"{session.agent} {branch or ''}".rstrip()),
    ]


def _top(ask: Ask, folder: PurePath, session: Session) -> PurePath:
    """The folder that the project's name stands for."""
    if not ask.began_in and session.project_root and folder.is_relative_to(session.project_root):
        return PurePath(session.project_root)
    name = str(ask.project).removeprefix(f"{ask.host}:")
    return next((each for each in (folder, *folder.parents) if each.name == name), folder)


def _step_that_differs(top: PurePath, twins: list[PurePath]) -> list[str]:
    """The nearest folder above that no other clone has. A worktree, under its project or not, has its branch."""
    others = [twin for twin in twins if twin != top and twin.name == top.name]
    own = (step for step in reversed(top.parent.parts) if all(step not in twin.parent.parts for twin in others))
    return [next(own, top.parent.name)] if others else []


def _ending(start: str, path: str) -> str:
    """A path is cut at its beginning, since its end says more."""
    shown = fit(path, 16 * len(path))
    if columns(start + shown) <= COLUMNS:
        return start + shown
    return next(line for at in range(len(shown) + 1) if columns(line := f"{start}~{shown[at:]}") <= COLUMNS)
