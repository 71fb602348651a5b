import { api, withQuery } from "../lib/api.js";
import { useApi } from "../lib/data.js";
import { chance, clock, dayName, dayOf, lengthOf } from "../lib/format.js";
import { UNIDENTIFIED, latinOf, nameOf, standing, why } from "../lib/reasons.js";
import { link } from "../lib/route.js";
import { html, useEffect, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Explanation } from "../parts/explanation.js";
import { Fault, Field, useAction } from "../parts/form.js";
import { Icon } from "../parts/icon.js";
import { Awaited, Empty, Figures, Heading } from "../parts/states.js";
import { Verdict } from "../parts/verdict.js";
import { Clip, Modality, Photo, Visits, Withheld } from "../parts/visit.js";

const OPEN_MS = 3000;
const LEAST_CHANCE = 0.05;

/** The other species that its sounds and pictures may show, each with its best chance. */
function OtherCandidates({ of }) {
  const all = of.evidence.flatMap((each) => [...each.others, ...each.candidates]).sort((one, other) => other.confidence - one.confidence);
  const others = all
    .filter((each, at) => at === all.findIndex((first) => first.scientific_name === each.scientific_name))
    .filter((each) => each.scientific_name !== of.scientific_name && each.confidence >= LEAST_CHANCE);
  const name = (each) => (each.observation_id ? html`<a href=${link("observation", each.observation_id)}>${nameOf(each)}</a>` : nameOf(each));
  return others.length > 0 && html`
    <h3>${t("Other candidates")}</h3>
    <ul class="candidates">${others.map((each) => html`<li>${name(each)} <span class="quiet">${chance(each.confidence)}</span></li>`)}</ul>`;
}

const Evidence = ({ of }) => html`
  <h3>${t("Evidence")}</h3>
  <div class="scrolls" tabindex="0" role="group" aria-label=${t("Evidence")}>
    <table class="plain">
      <thead><tr>${[t("Time"), t("Source"), t("Model"), t("Its score"), t("Confidence")].map((each) => html`<th scope="col">${each}</th>`)}</tr></thead>
      <tbody>
        ${of.evidence.map((each) => html`
          <tr title=${each.label}>
            <td>${clock(each.start, "medium")}</td>
            <td><${Icon} name=${each.modality} /> ${each.source}</td>
            <td>${each.model}</td>
            <td>${each.score !== null && chance(each.score)}</td>
            <td>${each.role === "counts" ? chance(each.confidence) : t("overruled")}</td>
          </tr>`)}
      </tbody>
    </table>
  </div>`;

function Similar({ of }) {
  const found = useApi(withQuery(`observations/${of.id}/similar`, { modality: of.clip_url ? "heard" : "seen", limit: 6 }));
  const likeness = ({ id }) => t("{share} alike", { share: chance(Math.max(found.data.find((each) => each.observation.id === id).likeness, 0)) });
  return html`
    <section class="stack results">
      <h2>${t("Others like it")}</h2>
      <${Awaited} of=${found}>
        ${(alike) => (alike.length ? html`<${Visits} of=${alike.map((each) => each.observation)} badgeFor=${likeness} />` : t("There are no others yet."))}
      <//>
    </section>`;
}

function Keeping({ of, onChanged }) {
  const change = useAction(async (changes) => onChanged(await api(`observations/${of.id}`, "PATCH", changes)));
  const remove = useAction(async () => {
    if (!confirm(t("Delete this visit, with its clip and photo? This cannot be undone."))) return;
    await api(`observations/${of.id}`, "DELETE");
    onChanged(of);
  });
  const download = (url, as, label) => url && html`<a class="button" href=${withQuery(url, { download: as })} download><${Icon} name="download" />${label}</a>`;
  return html`
    <div class="row wrap">
      <button class="starring" aria-pressed=${of.starred} onClick=${() => change.run({ starred: !of.starred })}><${Icon} name="star" />${t("Star")}</button>
      ${download(of.clip_url, "opus", t("Clip"))}${download(of.clip_url, "wav", t("Clip as WAV"))}${download(of.photo_url, "jpeg", t("Photo"))}
      <button onClick=${remove.run}><${Icon} name="delete" />${t("Delete")}</button>
    </div>
    <form class="row" onSubmit=${change.submit}>
      <${Field} label=${t("Your note")} tag="textarea" name="note" initial=${of.note} maxlength="2000" fault=${change.faultAt("note")} />
      <button>${t("Save")}</button>
    </form>
    <p class="quiet saved" role="status">${change.done && t("Saved")}</p>
    <${Fault} of=${change} fields=${["note"]} /><${Fault} of=${remove} />`;
}

function Observation({ of, onChanged }) {
  const [asked, setAsked] = useState({});
  const ask = (what, label) => !asked[what] && html`<button onClick=${() => setAsked({ ...asked, [what]: true })}>${label}</button>`;
  const day = dayOf(of.start);
  const below = html`
    <span class="facts">
      ${latinOf(of) && html`<i lang="la">${latinOf(of)}</i>`}
      <a href=${link("day", day)}>${dayName(day, { dateStyle: "long" })}</a>
      <${Modality} of=${of} />
      ${standing(of) && html`<span class="tag">${standing(of)}</span>`}
      ${of.imported_from && html`<span class="tag">${t("Imported from {origin}", { origin: of.imported_from })}</span>`}
      ${of.status === "confirmed" && html`<a href=${link("species", of.scientific_name)}>${t("About this species")}</a>`}
    </span>`;
  return html`
    <${Heading} title=${nameOf(of)} below=${below}>
      <${Figures} of=${[
        [t("Time"), clock(of.start)],
        [t("Length"), lengthOf(of)],
        !of.verdict && of.scientific_name !== UNIDENTIFIED && [t("Confidence"), chance(of.confidence)],
      ]} />
    <//>
    <div class="columns">
      <div class="stack">
        <div class="exhibit stack"><${Photo} of=${of} /><${Clip} of=${of} /><${Withheld} of=${of} /></div>
        ${!(of.clip_url || of.photo_url || of.clip_withheld || of.photo_withheld) && html`<${Empty} title=${t("This visit has no clip or photo")} />`}
        ${asked.explanation && html`<${Explanation} key=${of.scientific_name} id=${of.id} />`}
        <div class="row wrap">
          ${of.clip_url && ask("explanation", t("Why this species?"))}
          ${(of.clip_url || of.photo_url) && !of.imported_from && ask("similar", t("Find others like it"))}
        </div>
      </div>
      <div class="stack">
        <section class="card stack"><h2>${t("Is it right?")}</h2><${Verdict} of=${of} onJudged=${onChanged} /></section>
        <section class="card stack"><h2>${t("Why it was recorded")}</h2><p>${why(of)}</p><${OtherCandidates} of=${of} /><${Evidence} of=${of} /></section>
        <section class="card stack"><h2>${t("Keep it")}</h2><${Keeping} of=${of} onChanged=${onChanged} /></section>
      </div>
    </div>
    ${asked.similar && html`<${Similar} of=${of} />`}`;
}

export default function ObservationScreen({ subject }) {
  const [version, setVersion] = useState(0);
  const [open, setOpen] = useState(false);
  const found = useApi(`observations/${encodeURIComponent(subject)}`, { version, every: open ? OPEN_MS : undefined });
  useEffect(() => {
    if (found.data?.merged_into) location.replace(link("observation", found.data.merged_into));
    setOpen(found.data?.closed === false);
  }, [found.data]);
  return html`
    <${Awaited} of=${found}>
      ${(of) => of.status === "deleted"
        ? html`<${Heading} title=${nameOf(of)} /><${Empty} title=${t("This visit is deleted")}><a href="#/history">${t("History")}</a><//>`
        : html`<${Observation} of=${of} onChanged=${() => setVersion((before) => before + 1)} />`}
    <//>`;
}
