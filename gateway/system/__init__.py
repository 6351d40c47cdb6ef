"""What Andon's processes need of the operating system: ports, programs, terminals, signals and logs."""
