"""`--species`: the station's stored clips as the recordings, chosen as its own repertoires do."""

from collections.abc import Iterator

from zwitscher.errors import ZwitscherError, did_you_mean
from zwitscher.media.stored import read_stored
from zwitscher.media.stored_clip import decode_clip
from zwitscher.messages import content_id
from zwitscher.models.names import CommonNames
from zwitscher.settings import Settings
from zwitscher.store.read_only import read_only
from zwitscher.store.search import Search, species_meant
from zwitscher.store.song_clips import confirmed_species, song_clips
from zwitscher_audio_classifier.repertoires.foreground import Share, own_syllables, shares_of
from zwitscher_audio_classifier.syllables.repertoire import Heard
from zwitscher_cli.recordings.progress import Progress
from zwitscher_cli.syllables.enrolment import address_of
from zwitscher_cli.syllables.folder import Memory, Studied
from zwitscher_cli.terminal import say


class StationClips:
    def __init__(self, settings: Settings, species: str) -> None:
        self._settings = settings
        self._new: dict[str, Share] = {}
        self._unreadable = 0
        with read_only(settings.database) as engine, engine.connect() as db:
            known = confirmed_species(db)
            meant = species and species_meant(db, Search(species=species), CommonNames(settings)())
            if not (names := [name for name in meant if name in known]):
                hint = did_you_mean(species, known)
                raise ZwitscherError(f"The station has no confirmed visit of {species!r}.{hint}")
            clips = [clip for name in names for clip in song_clips(db, name) if clip.path]
        if not clips:
            raise ZwitscherError(f"The station has no stored clip of {species!r}.")
        self._shares = sorted(shares_of(clips), key=lambda share: -share.clip.confidence)

    def enrol(self, memory: Memory) -> list[str]:
        """The stems of those that are new to the folder. Each gets an entry in `memory`."""
        studied = {each.fingerprint for each in memory.recordings.values()}
        for share in self._shares:
            if (clip := share.clip).event_id not in studied:
                start = clip.start.astimezone(self._settings.zone)
                stem = f"{start:%Y%m%d_%H%M%S}_{content_id(clip.event_id)[:8]}"
                self._new[stem] = share
                memory.recordings[stem] = Studied(
                    address=address_of(self._settings.data / str(clip.path)),
                    fingerprint=clip.event_id,
                    start=start,
                    seconds=share.seconds,
                    skipped=share.skipped,
                )
        return list(self._new)

    def heard(self, memory: Memory) -> Iterator[Heard]:
        with Progress(len(self._new), show=True) as progress:
            for stem, share in self._new.items():
                progress.advance(stem, 0, 0)
                try:
                    samples = decode_clip(read_stored(self._settings.data, str(share.clip.path)))
                except (ZwitscherError, OSError) as error:
                    say(f"{share.clip.path}: {error}")
                    del memory.recordings[stem]
                    self._unreadable += 1
                else:
                    yield from (Heard(stem, each) for each, _ in own_syllables(samples, share))
                progress.finish_file()

    def raise_for_faults(self) -> None:
        if self._unreadable:
            raise ZwitscherError(f"{self._unreadable} of the clips could not be read.")
