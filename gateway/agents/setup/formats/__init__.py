"""The formats of the CLIs' settings files, a module each. An edit touches the text of one entry and nothing else."""
