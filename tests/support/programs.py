"""Fetches the programs that tests run and this machine lacks: `python -m tests.support.programs`."""

from gateway.system.programs import MICROPYTHON, MOSQUITTO, TMUX, NeededProgram, locate

AGE = NeededProgram("age", "age >=1.1,<2", "`sudo apt install age` or `brew install age`")

if __name__ == "__main__":
    for program in (MOSQUITTO, MICROPYTHON, TMUX, AGE):
        locate(program)
