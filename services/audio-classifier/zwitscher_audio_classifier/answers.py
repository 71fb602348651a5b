"""What other services may ask about a stored clip. These run on the answering thread."""

import time

from zwitscher.messages import (
    Explained,
    ExplanationWanted,
    Rescored,
    RescoringWanted,
)
from zwitscher.models.catalogue import BIRDNET_TITLE
from zwitscher.requests import UnavailableError
from zwitscher.sound import CLIP_MARGIN_SAMPLES
from zwitscher.times import week_of
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.decision.listener import Listener, Moment
from zwitscher_audio_classifier.decision.site import Site
from zwitscher_audio_classifier.excerpt import Excerpt
from zwitscher_audio_classifier.explanation.explainer import SECONDS, Explainer


def explain(request: ExplanationWanted, classifier: Classifier | None) -> Explained:
    if classifier is None:
        raise UnavailableError("No model is ready.")
    deadline = time.monotonic() + SECONDS
    explainer = Explainer(classifier, Excerpt.of(request), request.scientific_name)
    picture = explainer.hider.picture()
    return Explained(
        **request.return_address(),
        explanation=explainer.explain(deadline),
        rows=len(picture),
        media=picture.tobytes(),
    )


def rescore(request: RescoringWanted, birdnet: Listener | None, site: Site) -> Rescored:
    """As it would have scored the window live."""
    if birdnet is None:
        raise UnavailableError(f"{BIRDNET_TITLE} is not in use.")
    excerpt, moment = (
        Excerpt.of(request),
        Moment(week_of(request.window_start), request.window_start),
    )
    hearing = birdnet.hear(excerpt.chunk, excerpt.lead(CLIP_MARGIN_SAMPLES), site, moment)
    return Rescored(
        **request.return_address(),
        model=birdnet.classifier.description.name,
        candidates=tuple(bird for bird in hearing.birds if "out_of_range" not in bird.notes),
        range_filtered=site.occurrence is not None,
    )
