"""Limits that the gateway enforces and its hook or a CLI's settings must keep to. A hook can afford to import this."""

MAX_NAME_CHARS = 200
MAX_WAIT_S = 3600
MAX_HOLD_S = 3600
# A hook ends its own wait. The time that a CLI gives it only has to outlast the longest that the owner may choose.
HOLD_TIMEOUT_S = MAX_HOLD_S + 30
MAX_ASK_TEXT_CHARS = 65536
MAX_ASK_DETAIL_CHARS = 512 * 1024
