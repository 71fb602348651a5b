"""The owner's word on single species: always, never, another name, another threshold."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from zwitscher.errors import ZwitscherError
from zwitscher.species import Species


def _scientific_name(name: str) -> str:
    from zwitscher.taxonomy import species_or_own_class  # most processes never need the tables

    try:
        return species_or_own_class(name).scientific_name
    except ZwitscherError as error:
        raise ValueError(str(error)) from None


SpeciesName = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_scientific_name)]


class SpeciesRule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    allow: Literal["always", "never"] | None = None
    rename: SpeciesName | None = None
    threshold: float | None = Field(default=None, ge=0.1, le=1)

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if self.rename and (self.allow or self.threshold):
            raise ValueError("a species that is renamed follows the rule for its new name alone")
        return self

    @property
    def new_species(self) -> Species | None:
        if self.rename is None:
            return None
        from zwitscher.taxonomy import known_species

        return known_species(self.rename) or Species(self.rename, self.rename)


NO_RULE = SpeciesRule()
Rules = Mapping[str, SpeciesRule]


def without_chains(rules: Rules) -> Rules:
    for name, rule in rules.items():
        if rule.rename and rules.get(rule.rename, NO_RULE).rename:
            raise ValueError(f"{name} is renamed to {rule.rename}, which is renamed itself")
    return rules


def always_allowed(rules: Rules) -> set[str]:
    return {name for name, rule in rules.items() if rule.allow == "always"}
