from gateway.client.connection import Connection


class RecapCalls(Connection):
    pass
