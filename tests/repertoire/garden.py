"""A station's history with clips of known syllables, written by the real ledger."""

from datetime import timedelta

from tests.support.ledger import open_ledger
from tests.support.sound import DAWN, event
from tests.syllables.songs import MOTIF, sing
from zwitscher.files import write_whole
from zwitscher.media.opus import encode_opus
from zwitscher.messages import Clip, Deletion, Review
from zwitscher.repertoires.shelf import SUMMARY, Shelf, Summary
from zwitscher.settings import Settings
from zwitscher.sound import SAMPLE_RATE
from zwitscher.times import now
from zwitscher_audio_classifier.repertoires.night import work

TIT = "Parus major"
FROM_THE_API = {"station": "garden", "source": "api"}


class Garden:
    def __init__(self, data):
        self.data = data
        self.ledger, self.history = open_ledger(data)

    def clip(self, samples, start, species=TIT, lead=0.0, **others):
        """Returns its event, whose window begins `lead` seconds into the clip."""
        heard = event(lead, species=species, at=start, **others)
        end = start + timedelta(seconds=len(samples) / SAMPLE_RATE)
        where = {"station": "garden", "source": heard.source, "time": start, "end": end}
        clip, path = (
            Clip(**where, event=heard, media=encode_opus(samples)),
            f"media/{heard.id}.opus",
        )
        write_whole(self.data / path, clip.media, durable=False)
        self.ledger.record_event(heard)
        self.ledger.record_media(clip, path)
        return heard

    def visit(self, day, kinds=MOTIF * 2, species=TIT, **others):
        return self.clip(sing(kinds, seed=day)[0], DAWN + timedelta(days=day), species, **others)

    def visit_of(self, heard):
        return self.history.origins([heard.id])[heard.id].visit_id

    def review(self, heard, verdict, species=None):
        about = {"observation_id": self.visit_of(heard), "verdict": verdict, "species": species}
        self.ledger.record_review(Review(**FROM_THE_API, **about), now())

    def delete(self, heard):
        deletion = Deletion(**FROM_THE_API, observation_id=self.visit_of(heard))
        for path in self.ledger.record_deletion(deletion):
            (self.data / path).unlink()

    def night(self, species=TIT):
        work(Settings(data=self.data, timezone="Europe/Berlin"))
        return self.shelf(species).read(SUMMARY, Summary)

    def shelf(self, species=TIT):
        return Shelf.of(self.data, species)

    def files(self):
        return {path: path.stat().st_ino for path in self.data.glob("repertoire/*/*")}
