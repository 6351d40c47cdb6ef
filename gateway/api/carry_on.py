from gateway.api.common import create_router

router = create_router("Sessions", prefix="/v1")
