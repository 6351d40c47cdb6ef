import atexit
import gc
import sys


def main() -> None:
    # Agents wait for a hook at each step, a status line at each redraw and a send at each message, so none pays
    # for the usual imports.
    if sys.argv[1:2] == ["hook"]:
        from gateway.hook.run import main as run_hook

        run_hook(sys.argv[2:])
    if sys.argv[1:2] == ["status-line"] and sys.argv[3:4] == ["--home"]:
        from gateway.hook.status_line import main as run_status_line

        run_status_line(sys.argv[2:])
    atexit.register(gc.freeze)  # or a sixth of a short command goes to a last search for cycles
    if sys.argv[1:3] == ["msg", "send"]:
        from gateway.team.sending import run_if_plain

        if run_if_plain(sys.argv[3:]):
            return
    from gateway.cli.app import run

    run()


if __name__ == "__main__":
    main()
