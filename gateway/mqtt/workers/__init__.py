"""The gateway's end of its workers' connections, and the wire format that both ends use."""
