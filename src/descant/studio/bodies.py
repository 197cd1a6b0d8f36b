"""The bodies of requests and responses that several addresses share."""

import json
from typing import Annotated, Any

from fastapi import Body, Response

Song = Annotated[dict[str, Any], Body()]
Whole = Annotated[int, Body(ge=0, le=2**53)]
Text = Annotated[str | None, Body()]


def json_response(value: Any, status: int = 200) -> Response:
    """`value` as ASCII, which also carries the bytes of a name that are not UTF-8."""
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")
