import re

import pyrage
import pytest

from host.base.inputs import DAY_S
from host.chat import copied_texts, inbox, outbox, people, session_news
from host.chat.ask_answers import AskAnswers
from host.chat.ask_messages import AskMessages
from host.chat.channel import Abilities, Batch, ChatAddress, Inbound
from host.chat.outbox import Destination, Outbox
from host.chat.session_messages import SessionMessages
from host.chat.settings import JobTarget
from host.chat.turn import ChatTurn
from host.housekeeping import Retention, prune
from host.store.sql import PageRequest
from tests.host.chat.chat_gateway import answer_to, chat_gateway_in, unpaced_telegram
from tests.host.chat.test_questions import asked, question
from tests.support.gateways import GatewayProcess
from tests.support.home_files import files_holding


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


async def test_an_ask_that_is_open_for_longer_than_messages_are_kept_can_still_be_allowed(desk):
    box = Outbox({"telegram": Abilities(4096, buttons=True)})
    answers, ask = AskAnswers(desk.asks, AskMessages(box)), await desk.ask(timeout_s=14 * DAY_S)
    earlier, press = (Inbound(name, ChatAddress("1"), "1", 0) for name in ("earlier", "press"))

    def show(tx):
        people.fix_owner(tx, "telegram", "1")
        inbox.take(tx, "telegram", Batch([earlier], None), 0)
        inbox.finish(tx, "telegram", earlier)
        answers.messages.show(tx, "telegram", ask, unasked=True)
        tx.run("UPDATE chat_outbox SET state = 'delivered', closed_at = ?, sent_as = 1, sent_after = 1", tx.now)

    def allow(tx):
        inbox.take(tx, "telegram", Batch([press], None), 0)
        return answers.press(ChatTurn(tx, press, people.find(tx, "telegram", "1"), JobTarget(), box), f"allow:{ask.id}")

    await desk.store.write(show)
    desk.clock.ahead_s += 13 * DAY_S
    await desk.store.write(lambda tx: prune(tx, Retention(days=1)))

    assert await desk.store.write(allow) == "Allowed"


async def test_a_copy_of_a_sessions_texts_goes_at_the_time_limit_or_with_its_original(desk):
    messages = SessionMessages(Outbox({"telegram": Abilities(4096)}), carry_ons=None)
    await desk.store.write(lambda tx: people.fix_owner(tx, "telegram", "1"))

    async def tell(name):
        session = await desk.report("done", name, message=f"Words of {name}.")
        await desk.store.write(lambda tx: messages.tell(tx, "telegram", [session], awaited=True, unasked=True))

    async def kept_after_erasing(before):
        await desk.store.write(lambda tx: copied_texts.erase(tx, before))
        return re.findall(r"Words of (\w+)", repr(desk.store.all("SELECT * FROM chat_outbox")))

    await tell("old")
    limit = desk.clock()
    for name in ("gone", "fresh"):
        await tell(name)

    assert await kept_after_erasing(limit) == ["gone", "fresh"]
    await desk.store.write(lambda tx: tx.run("DELETE FROM session_turns WHERE text LIKE '%gone%'"))
    assert await kept_after_erasing(limit) == ["fresh"]
    assert [session.session for session in session_news.untold(desk.store, "telegram", None)] == ["old", "gone"]


@pytest.mark.heavy
def test_a_backup_holds_neither_chats_copies_of_texts_nor_the_answers_so_far(tmp_path):
    (tmp_path / "key").write_text(str(identity := pyrage.x25519.Identity.generate()))
    with unpaced_telegram() as telegram, chat_gateway_in(tmp_path, telegram.config(), {"digest_s": 0}) as chat_gateway:
        owner, gateway = telegram.owner, chat_gateway.gateway
        chat_gateway.api.set_away(True)
        chat_gateway.api.report("claude", "one", "done", title="Quince jelly", message="It has set.")
        owner.wait_for("It has set.")
        answer_to(owner, "now label the jars", "may be meant for")
        _, first = asked(chat_gateway, owner, question("Which password?"), question("Which jar?"))
        answer_to(owner, "open sesame", "Which jar?", reply_to=first)

        assert gateway.run("backup", str(tmp_path / "saved"), "-r", str(identity.to_public())).returncode == 0

    restored = GatewayProcess(tmp_path / "restored")
    assert restored.run("restore", str(tmp_path / "saved"), "-i", str(tmp_path / "key"), "--replace").returncode == 0
    for words in ("Quince jelly", "It has set.", "open sesame", "now label the jars"):
        assert (bool(files_holding(gateway.home, words)), files_holding(restored.home, words)) == (True, [])
