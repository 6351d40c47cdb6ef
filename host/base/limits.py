"""Limits that the gateway enforces and its hook or a CLI's settings must keep to. A hook can afford to import this."""

MAX_NAME_CHARS = 200
MAX_WAIT_S = 3600
MAX_HOLD_S = 3600
# A hook ends its own wait. The time that a CLI gives it only has to outlast the longest that the owner may choose.
HOLD_TIMEOUT_S = MAX_HOLD_S + 30
# The hold of a request whose dialog is up too. It ends with the agent's wait, so this only has to outlast a holiday.
WHILE_IT_WAITS_S = 14 * 86400
MAX_ASK_TEXT_CHARS = 65536
MAX_ASK_DETAIL_CHARS = 512 * 1024
MAX_QUESTIONS = 10
MAX_OPTIONS = 26  # one for each letter
MAX_RULE_CHARS = 4096
MAX_PROMPT_CHARS = 16384
MAX_MESSAGE_CHARS = 65536
# What is sent beyond the part of a text that is kept, so that a secret at the cut is still known for one.
CUT_MARGIN_CHARS = 8192
MAX_LINE_SENT_CHARS = 2000
TEXTS_KEPT_S = 86400
