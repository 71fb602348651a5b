import { api } from "../lib/api.js";
import { useApi } from "../lib/data.js";
import { chance, number, when } from "../lib/format.js";
import { UNIDENTIFIED, latinOf, nameOf, why } from "../lib/reasons.js";
import { link } from "../lib/route.js";
import { html, useEffect, useRef, useState } from "../lib/view.js";
import { t, tn } from "../lib/words.js";
import { Fault, useAction } from "../parts/form.js";
import { Awaited, Empty, Heading } from "../parts/states.js";
import { Verdict } from "../parts/verdict.js";
import { Clip, Modality, Photo } from "../parts/visit.js";

const LEARNING_MS = 3000;
const QUEUE_MS = 15_000;
const MOST_ASKED = 100;

/** A key presses the button, or enters the field, that names it. */
function useKeys() {
  useEffect(() => {
    function press(event) {
      const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
      if (key === "Escape") event.target.blur();
      if (event.target.matches("input") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      const control = document.querySelector(key === "p" ? ".player" : `[data-key="${CSS.escape(key)}"]`);
      if (!control) return;
      event.preventDefault();
      if (control.matches("input")) control.focus();
      else control.click();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}

const Question = ({ of, autoplay, onJudged, onSkipped }) => html`
  <section class="card stack question">
    <div role="status">
      <h2>${nameOf(of)}?</h2>
      <p class="quiet facts">
        ${latinOf(of) && html`<i lang="la">${latinOf(of)}</i>`}
        <a href=${link("observation", of.id)}>${when(of.start)}</a>
        <${Modality} of=${of} />
        ${of.scientific_name !== UNIDENTIFIED && html`<span>${chance(of.confidence)}</span>`}
      </p>
    </div>
    <div class="exhibit stack" key=${of.id}><${Photo} of=${of} /><${Clip} of=${of} autoplay=${autoplay} /></div>
    <${Verdict} key="verdict ${of.id}" of=${of} onJudged=${onJudged}>
      ${(busy) => html`<button data-key="s" disabled=${busy} onClick=${onSkipped}>${t("Skip")}</button>`}
    <//>
    <p class="quiet">${why(of)}</p>
  </section>`;

function Learnt({ title, sense, of: { head, attempt }, onUndone }) {
  const undo = useAction(async () => {
    if (confirm(t("Go back to what the station knew before this step?"))) onUndone(await api(`learning/${sense}/head`, "DELETE"));
  });
  if (!head && !attempt?.examples) return null;
  const { adopted, before, after } = attempt ?? {};
  return html`
    <h3>${title}</h3>
    ${!head && html`<p class="quiet">${t("Nothing is in use yet. It waits until what it learns does better on reviews that it has not seen.")}</p>`}
    ${adopted && html`
      <table class="plain">
        <caption class="quiet">${t("The latest step, on reviews that it had not seen")}</caption>
        <thead><tr><td /><th scope="col">${t("Before")}</th><th scope="col">${t("After")}</th></tr></thead>
        <tbody>
          <tr><th scope="row">${t("Birds found")}</th><td>${number(before.found)}</td><td>${number(after.found)}</td></tr>
          <tr><th scope="row">${t("False records")}</th><td>${number(before.false)}</td><td>${number(after.false)}</td></tr>
        </tbody>
      </table>`}
    ${head && html`
      <ul class="taught">
        ${head.taught.map((each) => html`
          <li class="tag">${each.common_name} <span class="quiet">${t("{yes} right, {no} wrong", { yes: each.confirmed, no: each.rejected })}</span></li>`)}
      </ul>
      <p><button class="link" onClick=${undo.run}>${t("Undo the latest step")}</button></p>
      <${Fault} of=${undo} />`}`;
}

function Learning({ reviewed }) {
  const learning = useApi("learning", { every: LEARNING_MS });
  const learnt = (sense, title) => html`
    <${Learnt} title=${title} sense=${sense} of=${learning.data[sense]} onUndone=${(now) => learning.set({ ...learning.data, [sense]: now })} />`;
  return html`
    <section class="card stack learning">
      <h2>${t("What the station has learnt")}</h2>
      <p>${reviewed ? tn(reviewed, "You have reviewed one visit.", "You have reviewed {n} visits.") : t("Say whether a few birds are right, and the station learns its garden. Renaming teaches it most.")}</p>
      ${learning.data && [learnt("heard", t("Sounds")), learnt("seen", t("Pictures"))]}
    </section>`;
}

export default function Review() {
  const [passed, setPassed] = useState([]); // judged or skipped, the latest last
  const [judged, setJudged] = useState(0);
  // It stays in front until it is answered, however the queue's order changes meanwhile.
  const front = useRef(null);
  const queue = useApi(`reviews/queue?limit=${MOST_ASKED}`, { version: judged, every: QUEUE_MS });
  const current = (front.current ??= queue.data?.items.find(({ id }) => !passed.some((each) => each.id === id)));
  useKeys();

  /** `after` is the one that was asked about as it is now, which may have joined another. */
  function pass(asked, after = asked) {
    if (front.current === asked) front.current = null;
    setPassed((before) => [...before, ...(after.id === asked.id ? [] : [asked]), after]);
  }
  function goBack() {
    front.current = passed.at(-1);
    setPassed(passed.slice(0, -1));
  }
  function onJudged(after) {
    pass(current, after);
    setJudged((before) => before + 1);
  }
  const skipped = queue.data?.items.some(({ id }) => passed.some((each) => each.id === id && !each.verdict));
  return html`
    <${Heading} title=${t("Review")} below=${t("These are the visits that would teach the station most.")} />
    <div class="columns">
      <div class="stack">
        <${Awaited} of=${queue}>
          ${() => current
            ? html`<${Question} of=${current} autoplay=${passed.length > 0} onJudged=${onJudged} onSkipped=${() => pass(current)} />`
            : html`<${Empty} title=${t("Nothing waits for a review")}>${t("Visits with a clip or photo come here once they are over.")}<//>
                ${skipped && html`<button onClick=${() => setPassed(passed.filter((each) => each.verdict))}>${t("Show the skipped ones again")}</button>`}`}
        <//>
        ${passed.length > 0 && html`<p><button class="link" data-key="b" onClick=${goBack}>${t("Back to {name}", { name: nameOf(passed.at(-1)) })}</button></p>`}
        <p class="quiet facts keys">
          ${[["→", t("Right")], ["←", t("Wrong")], ["R", t("Rename")], ["P", t("Play")], ["S", t("Skip")], ["B", t("Back")]].map(([key, does]) => html`<span><kbd>${key}</kbd> ${does}</span>`)}
        </p>
      </div>
      <${Learning} reviewed=${queue.data?.reviewed} />
    </div>`;
}
