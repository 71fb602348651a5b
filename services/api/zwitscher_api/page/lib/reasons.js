// The API's codes about an observation, in words.
import { t } from "./words.js";

export const UNIDENTIFIED = "Aves";

export const nameOf = ({ scientific_name, common_name }) => (scientific_name === UNIDENTIFIED ? t("Unidentified bird") : common_name);
/** Empty for a class of the owner's, which has only one name. */
export const latinOf = ({ scientific_name: latin, common_name }) => (latin === UNIDENTIFIED || latin === common_name ? "" : latin);

export const modalityOf = ({ modality }) => ({ heard: t("Heard"), seen: t("Seen"), heard_and_seen: t("Heard and seen") })[modality];

export const noteInWords = (note) => ({
  second_look: t("It was in doubt, so the station listened again."),
  other_sound: t("A siren, dog, engine or the like was heard at the same time."),
  night: t("It was night, when this species is seldom heard."),
  uncommon: t("The species is uncommon here at this time of year."),
  here_lately: t("The species was surely here lately."),
  always_allowed: t("You always allow this species."),
  renamed: t("The model named another species, which you rename to this one."),
  taught: t("Your reviews were taken into account."),
})[note];

export function why({ verdict, range_check, grounds, notes }) {
  if (verdict) return verdict === "confirmed" ? t("You confirmed it.") : t("You rejected it.");
  if (range_check === "unexpected") return t("The species is not expected here at this time of year.");
  const main = {
    none: t("The evidence is too weak."),
    unnamed_bird: t("A bird was seen, but no species stood out."),
    repeated_sound: t("It was heard more than once."),
    other_program: t("Another program recorded it, and the confidence rests on its raw scores."),
    picture_and_sound: t("The picture left doubt, and the sound settled it."),
    clear_sound: t("It was heard clearly."),
    clear_picture: t("It was seen clearly."),
  }[grounds];
  return [main, ...notes.map(noteInWords)].filter(Boolean).join(" ");
}

export const withheldInWords = (reason) => ({
  speech: t("No clip, as somebody was talking."),
  person: t("No photo, as a person was in the picture."),
  unchecked: t("Not stored, as it could not be checked for people."),
  disk_full: t("Not stored, as the disk is full."),
  made_room: t("Deleted to make room on the disk."),
  expired: t("Deleted, as it was older than the age you set."),
  lost: t("The file was missing when the records were restored."),
  switched_off: t("No clip, as this station keeps none."),
})[reason];

/** Nothing for an ordinary confirmed visit. */
export function standing({ status, verdict }) {
  if (verdict) return verdict === "confirmed" ? t("Confirmed by you") : t("Rejected");
  return { provisional: t("Not sure yet"), retracted: t("Doubtful"), deleted: t("Deleted") }[status];
}
