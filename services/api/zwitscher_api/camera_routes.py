"""What the cameras see right now, for aiming them."""

from fastapi import APIRouter, HTTPException, Response

from zwitscher_api.context import Station
from zwitscher_api.source_settings import names_in

router = APIRouter()


@router.get(
    "/cameras/{name}/still",
    response_class=Response,
    responses={
        200: {"content": {"image/jpeg": {}}},
        404: {"description": "There is no such camera."},
        503: {"description": "It has finished playing, or has failed."},
    },
)
async def get_still(station: Station, name: str) -> Response:
    """The whole picture as it is now. It is not checked for people, and is never stored."""
    if name not in names_in(station.settings(), "video"):
        raise HTTPException(404, "There is no such camera.")
    if jpeg := await station.stills.fresh(name):
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})
    raise HTTPException(503, "The camera sends no pictures now.")
