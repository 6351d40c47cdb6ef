"""What a login leaves in the gateway's home."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from host.base.files import write_private
from host.base.inputs import Name, Url
from host.chat.channel import SignedOut

MAX_FILE_BYTES = 64 * 1024
LOG_IN = "run `gateway wechat login`"


class Credentials(BaseModel, frozen=True):
    token: Annotated[str, Field(pattern=r"^[!-~]+$", repr=False)]  # it goes into a header
    bot: Name
    owner: Name  # who scanned the code
    api_url: Url

    def save(self, path: Path) -> None:
        write_private(path, self.model_dump_json(indent=2) + "\n")


def read_credentials(path: Path) -> Credentials:
    try:
        with path.open("rb") as file:
            return Credentials.model_validate_json(file.read(MAX_FILE_BYTES))
    except FileNotFoundError:
        raise SignedOut(f"not logged in to WeChat; {LOG_IN}") from None
    except OSError as error:
        raise SignedOut(
            f"cannot read {path.name} in the gateway's home ({error.strerror}); check its permissions"
        ) from None
    except ValidationError:
        raise SignedOut(f"{path.name} is damaged; {LOG_IN}") from None
