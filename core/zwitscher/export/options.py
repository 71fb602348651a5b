"""How an export is written."""

from typing import Literal

from pydantic import BaseModel, Field, field_validator

from zwitscher.blurring import GRIDS

Format = Literal["csv", "jsonl", "raven", "clips", "dwc", "ebird"]


class Options(BaseModel):
    format: Format = Field("csv", description="`clips` is a ZIP of WAV files with a Raven table.")
    blur: int | None = Field(
        None,
        description="Give the location only to about 1, 10 or 100 km, "
        "and leave out notes and the names of stations.",
        json_schema_extra={"enum": [*GRIDS]},
    )
    region: str | None = Field(
        None,
        pattern=r"^[A-Z]{2}(-[A-Z0-9]{1,3})?$",
        description="For Darwin Core and eBird: an ISO 3166 code such as `DE` or `US-NY`.",
    )
    bom: bool = Field(False, description="Begin `csv` with the mark by which Excel knows UTF-8.")

    @field_validator("blur")
    @classmethod
    def _is_a_grid(cls, kilometres: int | None) -> int | None:
        if kilometres is not None and kilometres not in GRIDS:
            raise ValueError("choose 1, 10 or 100 km")
        return kilometres

    @property
    def country(self) -> str:
        return (self.region or "").partition("-")[0]

    @property
    def state(self) -> str:
        return (self.region or "").partition("-")[2]
