"""More machines. `worker_attempts` and `snapshots` run on a worker, and the other operations on the gateway."""
