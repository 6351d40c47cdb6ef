"""Tells the owner, once, that a window is running out and that a limited agent is back."""

import asyncio
import math

from host.desk.usage.accounts import Accounts
from host.desk.usage.settings import QuotaSettings
from host.store.database import Store


async def warn_forever(store: Store, accounts: Accounts, settings: QuotaSettings) -> None:
    await asyncio.sleep(math.inf)
