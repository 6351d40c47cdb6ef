from gateway.api.common import create_router

router = create_router("Usage", prefix="/v1")
