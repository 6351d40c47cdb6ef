"""How long a link and a sign-in last, under a clock that the test moves."""

import pytest

from host.auth import sign_ins
from host.auth.sign_ins import CODE_LIFETIME_S, SignIns
from host.auth.tokens import Caller, TokenRequest, Tokens
from host.base.errors import Forbidden

OWNER = Caller("owner", "owner")


@pytest.fixture
def tokens(desk):
    return Tokens(desk.store, {"first": OWNER})


@pytest.fixture
def browsers(desk, tokens):
    return SignIns(desk.store, tokens, "first")


async def test_a_link_and_a_sign_in_each_expire(desk, browsers):
    late, proof = browsers.offer(OWNER), await browsers.redeem(browsers.offer(OWNER), 86400)
    desk.clock.ahead_s += CODE_LIFETIME_S
    with pytest.raises(Forbidden, match="run `gateway open`"):
        await browsers.redeem(late, 86400)
    assert browsers.identify(proof) == OWNER
    desk.clock.ahead_s += 86400
    assert browsers.identify(proof) is None


async def test_a_new_owner_token_signs_every_browser_out(desk, tokens, browsers):
    proof = await browsers.redeem(browsers.offer(OWNER), 86400)
    assert SignIns(desk.store, tokens, "first").identify(proof) == OWNER
    assert SignIns(desk.store, tokens, "second").identify(proof) is None


async def test_a_revoked_token_takes_its_links_and_sign_ins_along_for_good(tokens, browsers):
    request, laptop = TokenRequest(name="laptop", scope="owner"), Caller("laptop", "owner")
    await tokens.create(request, "old", "")
    unused, proof = browsers.offer(laptop), await browsers.redeem(browsers.offer(laptop), 86400)
    assert browsers.identify(proof) == laptop
    await tokens.revoke("laptop")
    assert browsers.identify(proof) is None
    await tokens.create(request, "new", "")
    assert browsers.identify(proof) is None
    with pytest.raises(Forbidden):
        await browsers.redeem(unused, 86400)


async def test_past_the_limits_the_oldest_give_way(browsers, monkeypatch):
    monkeypatch.setattr(sign_ins, "MAX_CODES", 3)
    monkeypatch.setattr(sign_ins, "MAX_SIGN_INS", 2)
    oldest, *codes = [browsers.offer(OWNER) for _ in range(4)]
    with pytest.raises(Forbidden):
        await browsers.redeem(oldest, 86400)
    proofs = [await browsers.redeem(code, 86400) for code in codes]
    assert [browsers.identify(proof) for proof in proofs] == [None, OWNER, OWNER]
