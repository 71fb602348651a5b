// One day in figures, and its species by hour.
import { clock, duration, number } from "../lib/format.js";
import { UNIDENTIFIED, nameOf } from "../lib/reasons.js";
import { link } from "../lib/route.js";
import { html, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Figures } from "./states.js";

const SHOWN_AT_FIRST = matchMedia("(width < 40rem)").matches ? 4 : 10;
const SHADES = [1, 3, 6, 12]; // the least number of visits for each

const sum = (items, key) => items.reduce((total, each) => total + each[key], 0);

/** Other programs do not record when they listened. */
const isImported = ({ species, hours }) => species.length > 0 && sum(hours, "listened") + sum(hours, "watched") === 0;

export const firstOf = (species) => (species.first_ever ? t("First ever") : species.first_of_year ? t("First of the year") : null);

export function DayFigures({ day: { species, hours, sunrise, sunset } }) {
  const [listened, watched] = [sum(hours, "listened"), sum(hours, "watched")];
  return html`<${Figures} of=${[
    [t("Species"), number(species.filter((each) => each.scientific_name !== UNIDENTIFIED).length)],
    [t("Visits"), number(sum(species, "visits"))],
    !isImported({ species, hours }) && [t("Listened"), duration(listened)],
    watched > 0 && [t("Watched"), duration(watched)],
    sunrise && [t("Sunrise"), clock(sunrise)],
    sunset && [t("Sunset"), clock(sunset)],
  ]} />`;
}

function isDark({ sunrise, sunset }, { start, end }) {
  if (!sunrise || !sunset) return false;
  const middle = (Date.parse(start) + Date.parse(end)) / 2;
  const [before, after] = [middle < Date.parse(sunrise), middle > Date.parse(sunset)];
  return sunrise < sunset ? before || after : before && after; // in the far north it sets after midnight
}

export function HourTable({ day }) {
  const [all, setAll] = useState(false);
  const busiest = day.species.toSorted((one, other) => other.visits - one.visits);
  const kinds = day.hours.map((hour) => {
    if (Date.parse(hour.start) > Date.now()) return "coming";
    return hour.listened + hour.watched === 0 && !isImported(day) && Date.parse(hour.end) < Date.now() ? "off" : isDark(day, hour) ? "dark" : "light";
  });
  const cell = (count, at) => html`
    <td data-hour=${kinds[at]} data-shade=${SHADES.filter((least) => count >= least).length}>${count || ""}</td>`;
  const effort = (key, label) => html`
    <tr class="effort">
      <th scope="row" colspan="2">${label}</th>
      ${day.hours.map((hour) => html`
        <td title=${duration(hour[key])} style=${{ "--share": hour[key] / 3600 }}><span class="unseen">${duration(hour[key])}</span></td>`)}
    </tr>`;
  return html`
    <table class="hours" style=${{ "--hours": day.hours.length }}>
      <thead>
        <tr>
          <th scope="col"><span class="unseen">${t("Species")}</span></th>
          <th scope="col"><span class="unseen">${t("Visits")}</span></th>
          ${day.hours.map(({ label }) => html`<th scope="col" data-major=${parseInt(label) % 3 === 0}>${parseInt(label)}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${busiest.slice(0, all ? Infinity : SHOWN_AT_FIRST).map((each) => html`
          <tr key=${each.scientific_name}>
            <th scope="row"><a href=${link("species", each.scientific_name)}>${nameOf(each)}</a></th>
            <td class="total">${number(each.visits)}</td>
            ${each.by_hour.map(cell)}
          </tr>`)}
      </tbody>
      <tfoot>${!isImported(day) && effort("listened", t("Listened"))}${sum(day.hours, "watched") > 0 && effort("watched", t("Watched"))}</tfoot>
    </table>
    <p class="legend quiet">
      ${day.sunrise && html`<span data-hour="dark">${t("Night")}</span>`}
      ${!isImported(day) && html`<span data-hour="off">${t("Not listening")}</span>`}
      ${!all && busiest.length > SHOWN_AT_FIRST && html`
        <button class="link" onClick=${() => setAll(true)}>${t("Show all {n}", { n: busiest.length })}</button>`}
    </p>`;
}

/** The day's species in the order in which they came, and those that are new. */
export const Arrivals = ({ day }) => html`
  <ol class="arrivals">
    ${day.species.map((each) => html`
      <li key=${each.scientific_name}>
        <time class="quiet" datetime=${each.first}>${clock(each.first)}</time>
        <a href=${link("species", each.scientific_name)}>${nameOf(each)}</a>
        ${firstOf(each) && html`<span class="tag new">${firstOf(each)}</span>`}
      </li>`)}
  </ol>`;

export const DayCards = ({ day }) => html`
  <section class="card"><h2>${t("By the hour")}</h2><${HourTable} day=${day} /></section>
  ${day.species.length > 0 && html`<section class="card firsts"><h2>${t("First of the day")}</h2><${Arrivals} day=${day} /></section>`}`;
