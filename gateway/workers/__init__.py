"""A worker's process. `uplink` is its end of the connection; the gateway's end is in `gateway.mqtt.workers`."""
