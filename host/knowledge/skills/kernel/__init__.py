"""One kernel is three processes: the gateway holds a `handle` on a `keeper`, whose child is the `interpreter`."""
