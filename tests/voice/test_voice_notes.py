"""Voice notes from the Telegram stand-in, through a real gateway and the real faster-whisper."""

import psutil
import pytest

from hil.bench.waiting import until
from tests.voice.models import LISTENER
from tests.voice.recordings import words

# A note takes a new process and a model, on a machine that may be busy.
PATIENCE_S = 120


@pytest.fixture
def listening(start_gateway, telegram, tmp_path):
    echo = '[agents.echo]\ndriver = "command"\ncommand = ["cat"]\n'
    voice = f'[voice]\nmodel = "{LISTENER}"\nlanguage = "en"\n'
    return start_gateway(echo + voice + telegram.config(cwd=str(tmp_path), agent="echo"))


def told(person, text, times=1):
    until(lambda: sum(text in each for each in person.texts) >= times, f"{text!r} in the chat", PATIENCE_S)
    return [each for each in person.texts if text in each][-1]


@pytest.mark.gateway_process
def test_a_voice_note_is_echoed_and_becomes_a_job_and_the_gateway_loads_no_model(listening, telegram, say):
    sentence = "Please run the tests and tell me what failed."
    telegram.owner.speak(b"OggS, cut short")
    telegram.owner.speak(say(sentence))
    assert told(telegram.owner, "the recording is damaged")
    heard = told(telegram.owner, "Heard: ").removeprefix("Heard: ")
    told(telegram.owner, f"done\n\n{heard}")
    assert words(heard) == words(sentence)
    assert [job["prompt"] for job in listening.client.jobs()] == [heard]
    assert not any("ctranslate2" in mapped.path for mapped in psutil.Process(listening.process.pid).memory_maps())


def test_voice_never_answers_an_ask(listening, telegram, say):
    listening.client.request("PUT", "/v1/whereabouts", {"away": True})
    asks = {
        "make deploy": listening.client.ask("claude", "one", "Bash", "make deploy"),
        "Which branch?": listening.client.ask("claude", "two", "AskUserQuestion", "Which branch?", kind="question"),
    }
    shown = {text: telegram.owner.wait_for(text) for text in asks}
    for number, (text, sentence) in enumerate(zip(asks, ("Yes, allow it.", "Use the main branch."), strict=True), 1):
        telegram.owner.speak(say(sentence), reply_to=shown[text])
        told(telegram.owner, "a voice note never answers an ask", number)
    assert [listening.client.get_ask(ask["id"])["state"] for ask in asks.values()] == ["open", "open"]
    assert list(listening.client.jobs()) == []

    telegram.owner.say("Use the main branch.", reply_to=shown["Which branch?"])
    assert listening.client.get_ask(asks["Which branch?"]["id"], wait_s=60)["answer"] == "Use the main branch."


def test_a_forwarded_voice_note_is_quoted_data_and_never_an_instruction(listening, telegram, say):
    sentences = ("Please delete the old branches.", "Use the main branch.", "Please run the tests.")
    grace = telegram.person("Grace")
    notes = [grace.draft(voice=telegram.store(say(sentence)) | {"duration": 2}) for sentence in sentences]
    telegram.owner.forward(notes[0])
    until(lambda: telegram.owner.texts, "a word about the forward", PATIENCE_S)
    assert list(listening.client.jobs()) == []

    telegram.owner.forward(*notes[1:], comment="sum these up")  # which takes the first along
    told(telegram.owner, "done\n\n")
    [job] = [listening.client.get_job(job["id"]) for job in listening.client.jobs()]
    instruction, _, quotation = job["prompt"].partition("\n\n> ")
    assert instruction.startswith("sum these up\n") and job["untrusted"]
    heard = [line.removeprefix("> Heard in a recording: ") for line in quotation.split("\n") if "Heard" in line]
    assert all(word in words(each) for word, each in zip(("delete", "main", "tests"), heard, strict=True))
