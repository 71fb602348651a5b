import { api, fill } from "./api.js";
import { review } from "./review.js";

const SUBJECTS = { heard: "Sounds", seen: "Pictures" };

const card = document.getElementById("learning");
const undo = card.querySelector(".undo");

function describe([sense, { head, attempt }]) {
  if (!head) return attempt?.examples ? `${SUBJECTS[sense]}: nothing learnt yet. ${attempt.reason}` : "";
  const { adopted, before, after } = attempt ?? {};
  const gain = adopted ? ` Of your reviews it now finds ${after.found} birds with ${after.false} false; before, ${before.found} with ${before.false}.` : "";
  return `${SUBJECTS[sense]}: it has learnt about ${head.taught.length} species.${gain}`;
}

export async function showLearning() {
  const senses = Object.entries(await api("learning"));
  const learnt = senses.map(describe).filter(Boolean).join("\n");
  fill(card, { learnt: learnt || "Say whether a few birds are right, and the station learns its garden." });
  const [latest] = senses.filter(([, { head }]) => head).sort(([, a], [, b]) => Date.parse(b.head.time) - Date.parse(a.head.time));
  undo.hidden = !latest;
  undo.value = latest?.[0] ?? "";
}

undo.addEventListener("click", async () => {
  undo.hidden = true;
  await api(`learning/${undo.value}/head`, "DELETE");
  await showLearning();
});

card.querySelector(".teach").addEventListener("click", async () => {
  const { items } = await api("reviews/queue?limit=10");
  review(items, items.length ? "Thank you. The station learns from these in a moment." : "No visit waits for a review.");
});
