"""When the news of a limit is due."""

from host.chat.settings import ChatSettings
from host.chat.timing import SETTLE_S, Timing
from tests.host.recap.office import START, office_in


async def test_a_limit_is_due_in_chat_before_the_digest_but_not_once_it_has_reset(tmp_path):
    async with office_in(tmp_path) as office:
        limited = await office.turn("one", "limited", resets_at=START + 600)

        def due(now):
            away = {"state": "away", "since": START}
            return [each.at for _, each in Timing(ChatSettings(), now, away, START, False).of_news(office.store, "any")]

        assert due(office.now) == [limited.since + SETTLE_S]
        assert due(START + 601) == []
