from typing import Annotated

from pydantic import Field

from host.base.inputs import Input


class QuotaSettings(Input):
    warnings: bool = True
    warn_percent: Annotated[float, Field(gt=0, le=100)] = 80
    spare_percent: Annotated[float, Field(gt=0, le=100)] = 85
