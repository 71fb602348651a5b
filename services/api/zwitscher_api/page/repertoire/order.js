import { number } from "../lib/format.js";
import { html } from "../lib/view.js";
import { t, tn } from "../lib/words.js";
import { Excerpt, titleOf } from "./types.js";

const MOST_MOTIFS = 4;
const MOST_SOURCES = 6;
const MOST_TARGETS = 3;
const MOST_ON_THE_MAP = 24;
const APART = 0.14; // of the map's side, so that a finger finds each dot on a phone
const ROUNDS = 60;

const Chip = ({ kind, visit }) => html`<button class="chip" onClick=${() => visit(kind.id)}>${kind.name || kind.id}</button>`;

export function Motifs({ of, kinds, visit }) {
  const name = (motif) => motif.types.map((id) => titleOf(kinds.get(id))).join(", ");
  return html`
    <section class="card stack">
      <h3>${t("Motifs")}</h3>
      <p class="quiet">${of.motifs.length ? t("Sequences that come again and again. A repeated type is shown once.") : t("No sequence of three types has come twice yet.")}</p>
      ${of.motifs.slice(0, MOST_MOTIFS).map((motif) => html`
        <div class="motif" key=${motif.types.join()}>
          <p class="chips">${motif.types.map((id) => html`<${Chip} kind=${kinds.get(id)} visit=${visit} />`)}<span class="quiet">${t("{n} times", { n: number(motif.count) })}</span></p>
          ${motif.example && html`<${Excerpt} key=${motif.example.sound_url} of=${motif.example} name=${name(motif)} />`}
        </div>`)}
    </section>`;
}

export function Transitions({ of, kinds, visit }) {
  const rows = of.types.map((kind) => [kind, of.transitions.filter(({ source }) => source === kind.id).slice(0, MOST_TARGETS)]).filter(([, steps]) => steps.length);
  return rows.length > 0 && html`
    <section class="card stack">
      <h3>${t("What follows what")}</h3>
      <table class="plain steps">
        <thead><tr><th>${t("After this")}</th><th>${t("Most often comes")}</th></tr></thead>
        <tbody>
          ${rows.slice(0, MOST_SOURCES).map(([kind, steps]) => html`
            <tr key=${kind.id}>
              <th scope="row"><${Chip} kind=${kind} visit=${visit} /></th>
              <td><p class="chips">${steps.map((step) => html`<span><${Chip} kind=${kinds.get(step.target)} visit=${visit} /> ${number(step.count)}×</span>`)}</p></td>
            </tr>`)}
        </tbody>
      </table>
    </section>`;
}

/** Dots that would cover each other are nudged apart. */
function spread(types) {
  const dots = types.map(({ x, y }, at) => ({ x: x + 1e-3 * Math.cos(at), y: y + 1e-3 * Math.sin(at) }));
  const within = (share) => Math.min(Math.max(share, 0), 1);
  for (let round = 0; round < ROUNDS; round++) {
    for (const one of dots) {
      for (const other of dots) {
        const distance = Math.hypot(one.x - other.x, one.y - other.y);
        const push = distance && Math.max(APART - distance, 0) / distance / 2;
        Object.assign(one, { x: within(one.x + push * (one.x - other.x)), y: within(one.y + push * (one.y - other.y)) });
      }
    }
  }
  return dots;
}

export function TypeMap({ of, visit }) {
  const types = of.types.slice(0, MOST_ON_THE_MAP);
  const dots = spread(types);
  return types.length > 2 && html`
    <section class="card stack">
      <h3>${t("Map of the types")}</h3>
      <p class="quiet">${t("Types that sound alike lie near each other. The larger the dot, the more visits.")}</p>
      <div class="map">
        ${types.map((kind, at) => html`
          <button key=${kind.id} title=${titleOf(kind)} aria-label="${kind.id}: ${titleOf(kind)}, ${tn(kind.visits, "In one visit", "In {n} visits")}" onClick=${() => visit(kind.id)}
            style=${{ "--x": dots[at].x, "--y": dots[at].y, "--size": Math.sqrt(kind.visits / types[0].visits) }}>${kind.id}</button>`)}
      </div>
    </section>`;
}
