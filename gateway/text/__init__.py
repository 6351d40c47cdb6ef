"""Records in words, and text from outside made safe, as the command line and the TUI both print them."""
