"""The command about quotas and spending."""

from typing import Annotated

import typer

from gateway.cli.output import AsJson, connect, show

commands = typer.Typer()


@commands.command()
def usage(
    days: Annotated[int, typer.Option(min=1, max=366, help="Today, and the days before it.")] = 7,
    as_json: AsJson = False,
) -> None:
    """Show how much of each agent's quota is used, and tokens and cost by session, day, project and agent."""
    gateway = connect()
    accounts, sessions, spent = gateway.accounts(limit=1000), gateway.sessions(limit=1000), gateway.usage(days)
    if as_json:
        quotas = [quota for account in accounts for quota in account["quotas"]]
        from host.replies import reply_from
        from host.replies.desk import SessionFigures

        figures = [
            {
                "slot": each["slot"],
                "agent": each["agent"],
                "project": each["project"],
                **reply_from(SessionFigures, each),
            }
            for each in sessions
        ]
        show({"items": quotas, "next": None, "accounts": [*accounts], "sessions": figures, **spent}, as_json)
        return
    from gateway.cli.usage_listing import print_usage

    print_usage(accounts, sessions, spent)
