from host.base.inputs import DAY_S
from host.chat import inbox, outbox, people
from host.chat.channel import Batch, ChatAddress, Inbound
from host.chat.outbox import Destination, Outbox
from host.housekeeping import Retention, prune
from host.store.sql import PageRequest


async def test_retention_spares_what_is_still_to_be_handled_or_sent(desk):
    handled, unhandled = (Inbound(name, ChatAddress("1"), "1", 0, text=name, context="token") for name in ("a", "b"))

    def fill(tx):
        people.fix_owner(tx, "wechat", "1")
        inbox.take(tx, "wechat", Batch([handled, unhandled], "cursor"), 0)
        inbox.finish(tx, "wechat", handled)
        people.offer_pairing_code(tx, "wechat", Inbound("c", ChatAddress("2"), "2", 0))
        for text in ("closed", "unsent"):
            Outbox({}).say(tx, Destination("wechat", "1"), text)
        outbox.withdraw(tx, "why", "text = 'closed'")

    await desk.store.write(fill)
    for _ in range(2):  # the stranger's code is first withdrawn, and then old
        desk.clock.ahead_s += 31 * DAY_S
        await desk.store.write(lambda tx: prune(tx, Retention()))

    assert inbox.oldest(desk.store, "wechat", "talk") == unhandled
    assert desk.store.value("SELECT count(*) FROM chat_inbox") == 1
    assert [part["text"] for part in outbox.page(desk.store, PageRequest(), None).items] == ["unsent"]

    await desk.store.write(lambda tx: inbox.finish(tx, "wechat", unhandled) + prune(tx, Retention()))
    assert desk.store.all("SELECT chat, context FROM chats") == [{"chat": "1", "context": "token"}]
