"""Teams and their messages. They need no running gateway, and any number of processes and threads may use them.

    from host.team.local_mail import LocalMail

    with LocalMail(home.team_db) as mail:
        mail.join("shop", "ada")
        mail.join("shop", "bob")
        mail.send("shop", "ada", "bob", "Please review the cart")
        with mail.take("shop", "bob", wait_s=30) as messages:  # empty if none came in time
            for message in messages:
                print(message.sender, message.text, flush=True)
        # They are read now. After an exception or a kill inside the block, they would be handed over again.

Failures are those of `host.base.errors`. `gateway msg send` and the hooks load this package, so what they reach
imports no pydantic, dataclasses or asyncio; `python -m benchmarks.messages` measures what an import costs.
"""
