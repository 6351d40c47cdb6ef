"""What of an agent's words may wait in the spool. With no gateway to do it, the hook masks and erases them itself."""

import os

from gateway.agents.translator import Json
from gateway.hook.spool import TEXTS, parse
from host.base.limits import MAX_LINE_SENT_CHARS, TEXTS_KEPT_S

MAX_FILES = 200


def ends_on_question(report: Json) -> bool:
    """The light needs this even where the message is not kept."""
    if report["state"] != "done" or not report.get("message"):
        return False
    from host.base import closing_questions

    return closing_questions.ends_on_question(report["message"])


def prepare(home: str, report: Json, now: float) -> Json:
    """Return the report's texts as they may be stored. An activity is over before anybody could read it."""
    kept_s = _kept_s(home)
    _erase(os.path.join(home, "spool"), now, kept_s)
    if not kept_s:
        return {}
    from host.base.agent_texts import masked_line, masked_message, masked_prompt, storable

    return {
        "title": masked_line(report.get("title") or "", MAX_LINE_SENT_CHARS),
        "prompt": masked_prompt(storable(report.get("prompt") or "")),
        "message": masked_message(storable(report.get("message") or "", by_its_end=True)),
    }


def _kept_s(home: str) -> float:
    """Settings that cannot be read may have said no."""
    import tomllib

    try:
        with open(os.path.join(home, "gateway.toml"), encoding="utf-8-sig") as file:
            settings = tomllib.loads(file.read()).get("sessions", {})
        return max(float(settings.get("texts_kept_s", TEXTS_KEPT_S)), 0) if settings.get("texts", True) is True else 0
    except FileNotFoundError:
        return TEXTS_KEPT_S
    except (OSError, ValueError, TypeError, AttributeError):
        return 0


def _erase(folder: str, now: float, kept_s: float) -> None:
    try:
        names = [name for name in map(parse, os.listdir(folder)) if name and name.suffix == TEXTS]
        for number, name in enumerate(sorted(names, key=lambda name: -name.at), 1):
            if number >= MAX_FILES or not abs(now - name.at) < kept_s:
                os.unlink(os.path.join(folder, name.file))
    except OSError:  # there is no spool yet, or another process is at the same work
        pass
