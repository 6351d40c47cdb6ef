"""Has sessions report, and waits for what chat makes of it."""

QUESTION = "I set up the deploy.\n\nWhich account should I use?"


def reporter(chat_gateway):
    return lambda name, state, agent="claude", **fields: chat_gateway.api.report(agent, name, state, **fields)


def told(chat_gateway, owner, report, name, message, state="done", **fields):
    chat_gateway.api.set_away(True)
    session = report(name, state, title=f"Title of {name}", message=message, **fields)
    return session, owner.wait_for(f"Title of {name}")


def after_all_news(owner, report, name):
    """Once this has come, so has all that was due before it."""
    report(name, "error", detail=name)
    owner.wait_for(f"error ({name})")


def count(owner, words):
    return sum(words in text for text in owner.texts)
