// What went wrong, in words. The API's own are English, and more exact, so English keeps them.
import { locale, t } from "./words.js";

const inEnglish = () => locale.startsWith("en");

export function errorInWords({ status, message, faults }) {
  if (faults?.length) return faultInWords(faults[0]);
  if (status === 0) return t("The station cannot be reached.");
  if (status === undefined || (inEnglish() && message)) return message;
  return {
    401: t("That is not the station's password."),
    404: t("There is no such thing, or no longer."),
    409: t("The station cannot do this as it is set up."),
    410: t("The station no longer holds this upload. Send it again."),
    413: t("The file is too large."),
    415: t("The station cannot read this kind of file."),
    422: t("The file is damaged or empty."),
    429: t("That was too many at once. Wait a minute."),
  }[status] ?? t("The station is busy, or a part of it is not running. Try again in a moment.");
}

export function faultInWords({ loc, msg, type }) {
  if (inEnglish()) return msg.replace("Value error, ", "").replace(/^./, (first) => first.toUpperCase());
  const [, name] = msg.match(/Did you mean '(.+)'\?/) ?? [];
  if (name) return t("This is unknown. Did you mean {name}?", { name });
  if (type === "fixed") return t("An option or a variable sets this, so it cannot be changed here.");
  if (type === "local_only") return t("Such an address can read files or run programs on the station, so only the settings file or a variable may hold it.");
  if (loc.includes("audio") || loc.includes("video")) return t("Give a device or a whole rtsp:// address.");
  return {
    lat: t("Give a latitude from -90 to 90, and a longitude too."),
    lon: t("Give a longitude from -180 to 180, and a latitude too."),
    threshold: t("Give a threshold from 10 to 100 per cent."),
  }[loc.at(-1)] ?? t("This value is not allowed here.");
}

const sourceFix = (kind) => ({
  stream: t("Check its address and login, and that it is switched on."),
  file: t("Check the file's path."),
})[kind] ?? t("Plug it in, and close other programs that use it.");

/** What is wrong with the station, and what to do. */
export function problemInWords({ code, values, what, fix }) {
  const restarts = t("It is restarted by itself. If this lasts, the station's log has the cause.");
  const translated = {
    broker_unreachable: [t("The MQTT broker cannot be reached."), restarts],
    service_not_running: [t("The service {service} is not running.", values), restarts],
    service_silent: [t("The service {service} has fallen silent.", values), restarts],
    service_failed: [t("The service {service} met an error: {cause}", values), t("The station's log has the details.")],
    no_source: [t("Neither a microphone nor a camera is set."), t("Add one in the settings.")],
    source_failed: [t("The source {source} failed: {cause}", values), sourceFix(values.kind)],
    source_stalled: [t("Nothing comes from the source {source}.", values), sourceFix(values.kind)],
    source_flat: [t("The source {source} is silent.", values), t("Check the cable, and that it is not muted.")],
    source_garbled: [t("No picture from {source} can be read.", values), t("Set the camera to H.264, without encryption.")],
    view_without_camera: [t("There are zones for {view}, but no such camera.", values), t("Rename or remove them in the settings file.")],
    model_failed: [t("A model cannot be loaded: {cause}", values), t("The station keeps trying. Check its connection to the internet.")],
    no_picture_model: [t("No model for pictures is chosen."), t("Choose one in the settings file.")],
    names_missing: [t("There are no species names in this language."), t("Choose another language.")],
    learning_failed: [t("Learning from your reviews failed."), t("The command zwitscher learn shows the cause.")],
    head_unusable: [t("What the station has learnt cannot be read."), t("The command zwitscher learn makes it anew.")],
    repertoire_failed: [t("The work on the repertoires failed."), t("The station's log has the details.")],
    overloaded: [t("More sound comes than the station can analyse."), t("It recovers by itself. If this comes often, use fewer sources.")],
    falling_behind: [t("The service {service} cannot keep up.", values), t("It recovers by itself. If this comes often, use fewer sources.")],
    clock_behind: [t("The clock is wrong, so new records have estimated times."), t("Connect it to the internet or set its clock. They are then put right.")],
    destination_failed: [t("Nothing can be sent to {destination}: {cause}.", values), t("It is kept and tried again. If this lasts, check it under Station, Connections.")],
    messages_dropped: [t("Some messages for {destination} were dropped: {cause}.", values), t("The visits themselves are stored. Check it under Station, Connections.")],
    no_location: [t("No alert and nothing for BirdWeather is sent, because no location is set."), t("Set it in the settings.")],
    results_waiting: [t("Results are waiting to be stored."), t("See that the service fusion is running.")],
    disk_short: [t("The disk is so short of room that clips last only a day."), t("Make room on the disk that holds {folder}.", values)],
    disk_unwritable: values.state === "full"
      ? [t("Nothing can be stored, as the disk is full."), t("Make room on the disk that holds {folder}.", values)]
      : [t("Nothing can be stored, as the disk cannot be written."), t("Restart the machine. If that does not help, replace the card.")],
    media_unwritable: [t("Clips and photos cannot be stored: {cause}", values), t("Check the disk, and who may write to {folder}.", values)],
    backup_failed: [t("The automatic backup failed: {cause}", values), t("It is tried again every hour.")],
    database_mended: [
      `${t("The database was damaged, and some records may be lost.")} ${values.backup ? t("The backup of {backup} was restored.", values) : t("There was no backup.")} ${t("Observations added from the damaged file: {salvaged}.", values)}`,
      t("That file is kept in {folder}. If this happens again, replace the card or the power supply.", values),
    ],
    disk_full: [t("The disk is nearly full, so clips and photos are not stored."), t("Make room on the disk that holds {folder}.", values)],
  }[code];
  return (!inEnglish() && translated) || [what, fix];
}
