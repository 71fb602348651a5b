import { withQuery } from "../lib/api.js";
import { useApi } from "../lib/data.js";
import { dayName, duration, today } from "../lib/format.js";
import { link } from "../lib/route.js";
import { html } from "../lib/view.js";
import { t, tn } from "../lib/words.js";
import { Icon } from "../parts/icon.js";
import { Awaited, HistoryHeading } from "../parts/states.js";

const SHADES = 4;
const PART_OF_A_DAY = 20 * 3600;

function Day({ day: { date, visits, species, listened, watched }, most }) {
  const number = Number(date.slice(8));
  const style = number === 1 ? { gridColumnStart: new Date(date).getUTCDay() || 7 } : null;
  if (date > today()) return html`<span style=${style}>${number}</span>`;
  const counts = `${tn(visits, "{n} visit", "{n} visits")}, ${tn(species, "one species", "{n} species")}`;
  const off = visits + listened + watched === 0;
  const effort = [listened && t("listened for {time}", { time: duration(listened) }), watched && t("watched for {time}", { time: duration(watched) })];
  const label = `${dayName(date, { dateStyle: "long" })}: ${off ? t("Not listening") : [counts, ...effort].filter(Boolean).join(", ")}`;
  return html`
    <a href=${link("day", date)} style=${style} title=${label} aria-label=${label} data-shade=${Math.ceil((SHADES * visits) / most)}
      data-hour=${off ? "off" : "light"} data-partly=${listened > 0 && listened < PART_OF_A_DAY && date < today()}>${number}</a>`;
}

function Year({ of: { year, days } }) {
  const most = Math.max(1, ...days.map((each) => each.visits));
  const months = [...new Set(days.map(({ date }) => date.slice(0, 7)))];
  const step = (years, icon, label) => html`
    <a class="button round" href=${link("calendar", year + years)} aria-label=${label}><${Icon} name=${icon} /></a>`;
  return html`
    <div class="row wrap year">
      ${step(-1, "back", t("The year before"))}
      <h2>${year}</h2>
      ${days.at(-1).date < today() && step(1, "forward", t("The year after"))}
      <p class="legend quiet">
        <span data-shade="1">${t("Few visits")}</span><span data-shade="4">${t("Many")}</span>
        <span data-hour="light" data-partly="true">${t("Listened for part of the day")}</span>
        <span data-hour="off">${t("Not listening")}</span>
      </p>
    </div>
    <div class="months">
      ${months.map((month) => html`
        <div class="card" key=${month}>
          <h3>${dayName(`${month}-01`, { month: "long" })}</h3>
          <div class="month">${days.filter(({ date }) => date.startsWith(month)).map((day) => html`<${Day} day=${day} most=${most} />`)}</div>
        </div>`)}
    </div>`;
}

export default ({ subject }) => html`
  <${HistoryHeading} current="calendar" />
  <${Awaited} of=${useApi(withQuery("calendar", { year: subject }))}>${(year) => html`<${Year} of=${year} />`}<//>`;
