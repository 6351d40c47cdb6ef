"""For `gateway doctor`: which of Codex's sessions are reached through its daemon, and which by their hooks alone."""

from collections.abc import Iterator

from gateway.agents import transcripts
from gateway.agents.clis.codex import places
from gateway.agents.declaration import LiveCheck

SUBJECT = "codex daemon"
HOOKS_ALONE = "hooks alone, so only the keyboard answers unless [asks.hold_s] codex is set"


def checks(gateway_home: str) -> Iterator[LiveCheck]:
    homes = transcripts.document(places.link_status(gateway_home)) or {}
    if not homes:
        yield LiveCheck(SUBJECT, "not joined yet; Andon joins it when a session reports its first prompt")
    for home, status in homes.items():
        if not status["problem"]:
            uses = [f"in use for {_slots(status['joined'])}"] if status["joined"] else []
            uses += [f"{HOOKS_ALONE}, for {_slots(status['hooks_only'])} outside it"] if status["hooks_only"] else []
            yield LiveCheck(SUBJECT, "; ".join([f"joined in {home} (version {status['version']})", *uses]))
        elif status["is_running"]:
            fix = "run `codex app-server daemon restart` when no turn runs; if that does not help, update Andon"
            yield LiveCheck(SUBJECT, f"the one in {home} {status['problem']}; in use are {HOOKS_ALONE}", fix)
        else:
            yield LiveCheck(SUBJECT, f"none runs in {home}; in use are {HOOKS_ALONE}")


def _slots(slots: list[int]) -> str:
    return f"slot{'s' * (len(slots) > 1)} {', '.join(map(str, slots))}"
