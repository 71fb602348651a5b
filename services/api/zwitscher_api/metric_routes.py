"""Where Prometheus looks."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from zwitscher_api.context import Station

router = APIRouter()


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(station: Station) -> PlainTextResponse:
    """Health and counts in Prometheus' text format."""
    from zwitscher_api.metrics import Scrape  # most stations are never scraped

    text = Scrape(station.health(), station.history).text()
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")
