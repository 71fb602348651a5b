import { chance, lengthOf, when } from "../lib/format.js";
import { UNIDENTIFIED, latinOf, modalityOf, nameOf, standing, withheldInWords } from "../lib/reasons.js";
import { link } from "../lib/route.js";
import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, useAction } from "./form.js";
import { Icon } from "./icon.js";
import { Player } from "./player.js";
import { Awaited } from "./states.js";

/** A better clip or photo takes the same path, so the address changes with the visit. */
const latest = (url, { sequence }, small) => url && `${url}?at=${sequence}${small ? "&small=true" : ""}`;

export const Modality = ({ of }) => html`
  <span class="modality">
    ${of.modality !== "seen" && html`<${Icon} name="heard" />`}${of.modality !== "heard" && html`<${Icon} name="seen" />`}
    ${modalityOf(of)}
  </span>`;

export const Clip = ({ of, autoplay, small }) => of.clip_url && html`
  <${Player} name=${nameOf(of)} clip=${latest(of.clip_url, of)} picture=${latest(of.spectrogram_url, of, small)} autoplay=${autoplay} />`;

export const Photo = ({ of, small }) => of.photo_url && html`
  <img class="photo" src=${latest(of.photo_url, of, small)} alt=${t("Photo of {name}", { name: nameOf(of) })} loading="lazy" />`;

export function Withheld({ of }) {
  const reasons = new Set([of.clip_withheld, of.photo_withheld].filter(Boolean));
  return reasons.size > 0 && html`<p class="quiet withheld">${[...reasons].map(withheldInWords).join(" ")}</p>`;
}

export function Visit({ of, badge }) {
  const sure = of.scientific_name !== UNIDENTIFIED && !of.verdict;
  return html`
    <li class="visit card" data-status=${of.status} data-closed=${of.closed}>
      <${Photo} of=${of} small />
      <div class="about">
        <h3><a href=${link("observation", of.id)}>${nameOf(of)}</a> <i class="quiet" lang="la">${latinOf(of)}</i></h3>
        <p class="quiet facts">
          <time datetime=${of.start}>${when(of.start)}</time>
          <${Modality} of=${of} />
          <span>${lengthOf(of)}</span>
          ${sure && html`<span>${chance(of.confidence)}</span>`}
          ${of.starred && html`<span class="starred" role="img" aria-label=${t("Starred")}><${Icon} name="star" /></span>`}
          ${standing(of) && html`<span class="tag">${standing(of)}</span>`}
          ${of.range_check === "unfiltered" && html`<span>${t("range not checked")}</span>`}
          ${badge && html`<span class="tag new">${badge}</span>`}
        </p>
        <${Withheld} of=${of} />
      </div>
      <${Clip} of=${of} small />
    </li>`;
}

export const Visits = ({ of, badgeFor }) => html`
  <ol class="visits">${of.map((each) => html`<${Visit} key=${each.id} of=${each} badge=${badgeFor?.(each)} />`)}</ol>`;

export function More({ pages }) {
  const more = useAction(() => pages.more());
  return pages.more && html`<button class="wide" onClick=${more.run}>${t("Show earlier ones")}</button><${Fault} of=${more} />`;
}

/** Its children say that there is none. */
export const PagedVisits = ({ pages, badgeFor, children }) => html`
  <${Awaited} of=${pages}>
    ${(visits) => (visits.length ? html`<${Visits} of=${visits} badgeFor=${badgeFor} /><${More} pages=${pages} />` : children)}
  <//>`;
