import { api, fill, fromTemplate, percent, timeOf } from "./api.js";
import { explain } from "./explanation.js";
import { review } from "./review.js";
import { view } from "./viewer.js";

const PAGE = 30;
const MOST_SHOWN = 1000; // a page that stays open for weeks must not grow for ever
const RECONNECT_MS = 2000;
const MOST_CANDIDATES = 3;
const LEAST_CHANCE = 0.05;
const UNIDENTIFIED = "Aves";
const MODALITIES = { heard: "Heard", seen: "Seen", heard_and_seen: "Heard and seen" };
const NO_CLIP = {
  speech: "no clip, as somebody was talking",
  unchecked: "no clip, as it could not be checked for speech",
  disk_full: "no clip, as the disk is full",
  switched_off: "no clip, as this station keeps none",
};
const NO_PHOTO = {
  person: "no photo, as a person was in the picture",
  unchecked: "no photo, as it could not be checked for people",
  disk_full: "no photo, as the disk is full",
};

const feed = document.getElementById("feed");
const older = document.getElementById("older");
const player = new Audio();
const shown = new Map(); // id to { observation, row }
let cursor = null;
let playing = null;

function factsOf(observation) {
  const seconds = Math.max(Math.round((Date.parse(observation.end) - Date.parse(observation.start)) / 1000), 1);
  const length = seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
  return [
    `for ${length}`,
    observation.status === "provisional" && "not sure yet",
    observation.range_check === "unfiltered" && "range not checked",
    NO_CLIP[observation.clip_withheld],
    NO_PHOTO[observation.photo_withheld],
  ].filter(Boolean).join(" · ");
}

/** The likeliest species among all the tracks of an unidentified bird. */
async function showCandidates(row, { id, sequence }) {
  const { evidence } = await api(`observations/${id}`);
  if (shown.get(id)?.observation.sequence !== sequence) return;
  const best = evidence
    .flatMap(({ candidates }) => candidates)
    .filter(({ confidence }) => confidence >= LEAST_CHANCE)
    .sort((one, other) => other.confidence - one.confidence)
    .filter((each, index, all) => index === all.findIndex((first) => first.scientific_name === each.scientific_name))
    .slice(0, MOST_CANDIDATES)
    .map(({ common_name, confidence }) => `${common_name} ${percent(confidence)}`);
  fill(row, { candidates: best.length ? `Perhaps ${best.join(", ")}` : "" });
}

function showPhoto(id) {
  const { row, observation } = shown.get(id);
  const caption = `${timeOf(new Date(observation.start))} · ${observation.why}`;
  view(observation.common_name, row.querySelector(".photo img").src, { caption });
}

function markPlaying(button) {
  playing?.setAttribute("aria-pressed", "false");
  playing = button;
  playing?.setAttribute("aria-pressed", "true");
}

function toggleClip(id, button) {
  if (playing === button) {
    player.pause();
    return markPlaying(null);
  }
  const { clip_url, sequence } = shown.get(id).observation;
  player.src = `${clip_url}?at=${sequence}`; // a better clip may have come since it was last played
  markPlaying(button);
  player.play().catch(() => playing === button && markPlaying(null));
}

function newRow(id) {
  const row = fromTemplate("visit");
  const button = row.querySelector(".play");
  button.setAttribute("aria-pressed", "false");
  button.addEventListener("click", () => toggleClip(id, button));
  row.querySelector(".photo").addEventListener("click", () => showPhoto(id));
  row.querySelector(".explain").addEventListener("click", () => explain(shown.get(id).observation));
  row.querySelector(".review").addEventListener("click", () => review([shown.get(id).observation]));
  row.dataset.id = id;
  return row;
}

function draw(row, observation) {
  const named = observation.scientific_name !== UNIDENTIFIED;
  fill(row, {
    common: observation.common_name,
    scientific: named ? observation.scientific_name : "",
    modality: MODALITIES[observation.modality],
    facts: factsOf(observation),
    why: observation.status === "confirmed" ? observation.why : "",
    confidence: observation.verdict ? "✓" : named ? percent(Math.min(observation.confidence, 0.99)) : "",
    time: timeOf(new Date(observation.start)),
  });
  row.dataset.status = observation.status;
  row.dataset.closed = observation.closed;
  row.querySelector(".play").hidden = !observation.clip_url;
  row.querySelector(".play").setAttribute("aria-label", `Play ${observation.common_name}`);
  row.querySelector(".explain").hidden = !observation.clip_url || observation.modality === "seen";
  const photo = row.querySelector(".photo");
  photo.hidden = !observation.photo_url;
  photo.setAttribute("aria-label", `Photo of ${observation.common_name}`);
  // A better photo may have come with this change.
  if (observation.photo_url) photo.firstElementChild.src = `${observation.photo_url}?at=${observation.sequence}`;
  if (named) fill(row, { candidates: "" });
  else showCandidates(row, observation).catch(() => {}); // the visit stands without them
}

function remove(id) {
  shown.get(id)?.row.remove();
  shown.delete(id);
}

function show(observation) {
  const known = shown.get(observation.id);
  if (known?.observation.sequence > observation.sequence) return;
  if (!["provisional", "confirmed"].includes(observation.status)) return remove(observation.id);
  const row = known?.row ?? newRow(observation.id);
  shown.set(observation.id, { observation, row });
  draw(row, observation);
  if (known?.observation.start === observation.start) return;
  const startOf = (other) => Date.parse(shown.get(other.dataset.id).observation.start);
  feed.insertBefore(row, [...feed.children].find((other) => startOf(other) < startOf(row)) ?? null);
}

function tidy() {
  while (shown.size > MOST_SHOWN) remove(feed.lastElementChild.dataset.id);
  older.hidden = !cursor || shown.size === MOST_SHOWN;
  document.getElementById("empty").hidden = shown.size > 0;
}

/** Loads the next page of history, and returns the number of the latest change. */
async function loadPage() {
  const query = new URLSearchParams([["status", "confirmed"], ["status", "provisional"], ["limit", PAGE]]);
  if (cursor) query.set("cursor", cursor);
  const page = await api(`observations?${query}`);
  cursor = page.next;
  page.items.forEach(show);
  tidy();
  return page.sequence;
}

function listen(after) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/v1/live?after=${after}`);
  socket.onmessage = ({ data }) => {
    const observation = JSON.parse(data);
    after = observation.sequence;
    show(observation);
    tidy();
  };
  socket.onclose = () => setTimeout(() => listen(after), RECONNECT_MS);
}

export function followVisits() {
  loadPage().then(listen, () => setTimeout(followVisits, RECONNECT_MS));
}

player.addEventListener("ended", () => markPlaying(null));
older.addEventListener("click", loadPage);
