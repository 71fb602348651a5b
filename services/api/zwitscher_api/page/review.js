import { api, fill, fromTemplate, onSubmit, percent, timeOf } from "./api.js";

const dialog = document.getElementById("review");
const question = dialog.querySelector(".question");
const [photo, player, renaming, alike] = ["img", "audio", ".rename", "details"].map((each) => question.querySelector(each));
let waiting = [];
let farewell = null;

function ask() {
  const [observation] = waiting;
  if (!observation && !farewell) return dialog.close();
  question.hidden = !observation;
  player.pause();
  if (!observation) return fill(dialog, { title: "Review", caption: farewell });
  const { common_name, start, confidence, why, clip_url, photo_url, sequence } = observation;
  fill(dialog, { title: `${common_name}?`, caption: `${timeOf(new Date(start))} · ${percent(confidence)} · ${why}` });
  for (const [element, url] of [[photo, photo_url], [player, clip_url]]) {
    element.hidden = !url;
    if (url) element.src = `${url}?at=${sequence}`;
  }
  renaming.reset();
  renaming.querySelector(".error").textContent = "";
  alike.open = false;
  alike.hidden = !clip_url && !photo_url;
}

function next() {
  waiting.shift();
  ask();
}

/** A second tap must not land on a bird that has not been heard yet. */
async function answer(judgement) {
  question.inert = true;
  try {
    await api(`observations/${waiting[0].id}/review`, "PUT", judgement);
    next();
  } finally {
    question.inert = false;
  }
}

async function showAlike() {
  const list = alike.querySelector("ol");
  list.replaceChildren();
  if (!alike.open) return;
  const { id, clip_url } = waiting[0];
  try {
    const found = await api(`observations/${id}/similar?limit=5&modality=${clip_url ? "heard" : "seen"}`);
    list.replaceChildren(...(found.length ? found.map(alikeRow) : ["There are no others yet."]));
  } catch (failure) {
    list.textContent = failure.message;
  }
}

function alikeRow({ likeness, observation }) {
  const facts = `${timeOf(new Date(observation.start))}, ${percent(Math.max(likeness, 0))} alike`;
  const row = fromTemplate("alike", { name: observation.common_name, facts });
  row.querySelector("button").addEventListener("click", () => review([observation, ...waiting], farewell));
  return row;
}

/** Asks about each in turn. Then it says `atTheEnd`, or else closes. */
export function review(observations, atTheEnd = null) {
  waiting = observations;
  farewell = atTheEnd;
  if (!dialog.open) dialog.showModal();
  ask();
}

for (const button of question.querySelectorAll("button[value]")) {
  const complain = (failure) => (renaming.querySelector(".error").textContent = failure.message);
  button.addEventListener("click", () => answer({ verdict: button.value }).catch(complain));
}
onSubmit(renaming, (fields) => answer({ verdict: "confirmed", species: fields.get("species") }));
question.querySelector(".skip").addEventListener("click", next);
alike.addEventListener("toggle", showAlike);
dialog.addEventListener("close", () => player.pause());
