"""One kernel is three processes: the gateway holds a `handle` on a `supervisor`, whose child is the `interpreter`."""
