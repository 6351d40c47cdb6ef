"""The gateway's side of the files that `gateway.agents.carried_on` reads and leaves in a hook."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.agents.carried_on import FOLDER, REFUSED
from gateway.agents.translator import digest
from host.base.files import write_whole
from host.carry_on.follower import Hold, Refusal


@dataclass(frozen=True)
class HoldFiles:
    home: Path

    def hold(self, holds: Sequence[Hold]) -> None:
        folder = self.home / FOLDER
        wanted = {folder / digest(hold.agent, hold.session): hold for hold in holds}
        for path, hold in wanted.items():
            folder.mkdir(mode=0o700, exist_ok=True)
            write_whole(path, json.dumps(hold._asdict()))
        for path in set(folder.glob("*")) - wanted.keys():
            if "." not in path.name:  # not a refusal, whole or half written
                path.unlink(missing_ok=True)

    def refusals(self) -> list[Refusal]:
        found = []
        for path in (self.home / FOLDER).glob(f"*{REFUSED}"):
            with suppress(OSError, ValueError, TypeError):
                found.append(Refusal(*json.loads(path.read_bytes())))
        return sorted(found, key=lambda each: each.at)

    def forget(self, refusal: Refusal) -> None:
        (self.home / FOLDER / (digest(refusal.agent, refusal.session) + REFUSED)).unlink(missing_ok=True)
