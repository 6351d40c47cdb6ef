"""Output, memory and messages read as their writer meant them, and stay harmless."""

from playwright.sync_api import expect

from tests.browser.agents import agents, command
from tests.browser.browser_user import button, go, on_both_screens, press, region


def in_tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


UNCHANGED = [
    "👩\u200d💻 ⚠\ufe0f 🇯🇵 1\ufe0f\u20e3 👍🏽 🏳\ufe0f\u200d🌈 🏴" + in_tags("gbsct\x7f"),
    "全角\u3000空格, 10\u00a0km,\t1\u202f000",
    "می\u200cخواهم क्\u200dष 葛\U000e0100 ภาษา\u200bไทย שלום\u200f",
]
READ_AS = {text: text for text in UNCHANGED} | {
    "\x1b[1;32mPASS\x1b[0m \x1b[38;5;208mwarn\x1b[m\x1b(B": "PASS warn",
    "fetch 10%\rfetch 55%\r\x1b[2Kfetch 100%\r": "fetch 100%",
    "wait |\b/\b-\bok \x1b[?25lone\x1b[3Dtwo\x1b[K": "wait ok two",
    "see \x1b]8;;https://example.test\x1b\\the docs\x1b]8;;\x1b\\": "see the docs",
    "a\u202eb \x1b[2J \x1b]52;c;eA==\x07": "a<U+202E>b <ESC>[2J <ESC>]52;c;eA==<U+0007>",
    "🏴" + in_tags("rm\x7f"): "🏴<U+E0072><U+E006D><U+E007F>",
    "pay\u200dpal a\u200bb ⚠\ufe0f\ufe0f": "pay<U+200D>pal a<U+200B>b ⚠\ufe0f<U+FE0F>",
}
WRITTEN, MEANT = "\n".join(READ_AS), "\n".join(READ_AS.values())

# Of each coloured piece: its colour's contrast with all that lies beneath it, as WCAG counts it, and that colour.
CONTRASTS = """within => {
    const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    function paint(colours) {
        for (const colour of colours) { brush.fillStyle = colour; brush.fillRect(0, 0, 1, 1) }
        return [...brush.getImageData(0, 0, 1, 1).data].slice(0, 3);
    }
    const linear = value => (value /= 255) <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
    const light = colour => colour.reduce((sum, value, at) => sum + linear(value) * [0.2126, 0.7152, 0.0722][at], 0.05);
    return [...within.querySelectorAll("span span")].map(piece => {
        const layers = [];
        for (let each = piece; each; each = each.parentElement) layers.unshift(getComputedStyle(each).backgroundColor);
        const [paper, ink] = [paint(layers), paint([...layers, getComputedStyle(piece).color])];
        return [Math.max(light(ink) / light(paper), light(paper) / light(ink)), ink];
    });
}"""


@on_both_screens
def test_emoji_spaces_colours_and_progress_bars_read_as_meant_everywhere(user, start_gateway, tmp_path):
    (tmp_path / "said").write_text(WRITTEN, newline="")
    gateway = start_gateway(agents(tmp_path, talker=command("cat", "said")))
    client, page = gateway.client, user.sign_in(gateway)
    page.evaluate("id => location.hash = `#/jobs/${id}`", client.run("talk")["id"])
    assert page.get_by_role("log").text_content().rstrip("\n") == MEANT
    assert region(page, "Result").locator(".long").text_content() == MEANT

    for name in ("ann", "bob"):
        client.join("shop", name)
    client.send_message("shop", "ann", "bob", WRITTEN)
    client.remember(WRITTEN)
    for title, name in (("Memory", "Latest entries"), ("Team", "Messages")):
        go(page, title)
        assert region(page, name).locator(".long").first.text_content() == MEANT
        assert region(page, name).get_by_role("link").count() == 0

    # An agent reads the whole of a message, so the owner can too.
    press(button(page, "Show what was overwritten"))
    expect(region(page, "Messages")).to_contain_text("fetch 10%<CR>fetch 55%")


def test_the_terminal_reads_them_the_same_way():
    from host.base.escaping import readable

    assert readable(WRITTEN) == MEANT


@on_both_screens
def test_colours_are_drawn_and_none_can_hide_text_in_either_theme(user, start_gateway, tmp_path):
    pairs = (f"38;5;{ink};48;5;{paper}" for ink in range(0, 256, 15) for paper in (ink, 16, 231))
    codes = ["31", "32", "38:2::0:0:255", *pairs, "30;40", "97;107", "2;8", "7;37", "38;2;255;255;255;48;2;255;255;255"]
    (tmp_path / "said").write_text("".join(f"\x1b[{code}mword\x1b[0m " for code in codes))
    gateway = start_gateway(agents(tmp_path, talker=command("cat", "said")))
    page = user.sign_in(gateway)
    page.evaluate("id => location.hash = `#/jobs/${id}`", gateway.client.run("talk")["id"])
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for shown in (page.get_by_role("log"), region(page, "Result").locator(".long")):
            contrasts = shown.evaluate(CONTRASTS)
            assert len(contrasts) == len(codes)
            assert min(contrast for contrast, _ in contrasts) >= 4.5
            assert [ink.index(max(ink)) for _, ink in contrasts[:3]] == [0, 1, 2]  # red, green and blue
