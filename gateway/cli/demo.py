import signal

import typer

commands = typer.Typer()


@commands.command()
def demo() -> None:
    """Watch scripted agents on two emulated nodes, and answer them with keys. It leaves nothing behind."""
    from gateway.demo.run import run

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    run(lambda text: print(text, flush=True))
