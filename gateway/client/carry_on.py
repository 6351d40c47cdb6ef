from gateway.client.connection import Connection


class CarryOnCalls(Connection):
    pass
