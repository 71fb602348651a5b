import { dayAfter, dayName, number } from "../lib/format.js";
import { html } from "../lib/view.js";
import { t } from "../lib/words.js";

const MOST_TYPES = 8;
const MOST_WEEKS = 53;
const SHADES = 4;

/** Of an ISO week such as 2025-W09. The fourth of January is always in the first. */
function monday(week) {
  const [year, count] = week.split("-W");
  const fourth = `${year}-01-04`;
  return dayAfter(fourth, 7 * (count - 1) - ((new Date(fourth).getUTCDay() + 6) % 7));
}

function byHour(hours) {
  return Array.from({ length: 24 }, (_, hour) => ({
    title: `${hour}:00`,
    tick: hour % 3 ? "" : `${hour}`,
    ...hours.find(({ period }) => parseInt(period, 10) === hour),
  }));
}

/** The year up to the latest, with the weeks that have no clip. */
function byWeek(weeks) {
  const known = new Map(weeks.map((each) => [monday(each.period), each]));
  const [first, last] = [0, -1].map((at) => monday(weeks.at(at).period));
  const days = Array.from({ length: MOST_WEEKS }, (_, at) => dayAfter(last, 7 * (at + 1 - MOST_WEEKS))).filter((day) => day >= first);
  const month = days.length > MOST_WEEKS / 2 ? "narrow" : "short";
  const beginsMonth = (day, at) => Number(day.slice(8)) <= (at ? 7 : 14) || days.length < 5 && !at;
  return days.map((day, at) => ({
    title: t("Week of {day}", { day: dayName(day, { dateStyle: "medium" }) }),
    tick: beginsMonth(day, at) ? dayName(day, { month }) : "",
    ...known.get(day),
  }));
}

function Row({ label, periods, count }) {
  const rates = periods.map((each) => (each.seconds ? (60 * count(each)) / each.seconds : null));
  const highest = Math.max(...rates) || 1;
  const cell = (rate, at) => (rate === null
    ? html`<td data-hour="off" title="${periods[at].title}: ${t("No clip")}" />`
    : html`<td data-hour="light" data-shade=${Math.ceil((SHADES * rate) / highest)} title="${periods[at].title}: ${number(rate, 1)}"><span class="unseen">${number(rate, 1)}</span></td>`);
  return html`<tr><th scope="row">${label}</th>${rates.map(cell)}</tr>`;
}

const Grid = ({ title, periods, types }) => html`
  <table class="activity">
    <caption>${title}</caption>
    <thead><tr><td />${periods.map((each) => html`<th scope="col"><span aria-hidden="true">${each.tick}</span><span class="unseen">${each.title}</span></th>`)}</tr></thead>
    <tbody>
      <${Row} label=${t("All types")} periods=${periods} count=${(each) => each.syllables} />
      ${types.map(({ id, name }) => html`<${Row} key=${id} label=${name || id} periods=${periods} count=${(each) => each.by_type[id] ?? 0} />`)}
    </tbody>
  </table>`;

export function Activity({ of }) {
  const types = of.types.slice(0, MOST_TYPES);
  return html`
    <section class="card stack">
      <h3>${t("Vocal activity")}</h3>
      <p class="quiet">${t("Syllables a minute in the stored clips, which are only a few seconds of each visit. It does not say how many birds there are.")}</p>
      <div class="columns even">
        <${Grid} title=${t("By hour")} periods=${byHour(of.hours)} types=${types} />
        <${Grid} title=${t("Through the season")} periods=${byWeek(of.weeks)} types=${types} />
      </div>
      <p class="legend quiet"><span data-shade="4">${t("The most in its row")}</span><span data-shade="1">${t("Little")}</span><span data-hour="light">${t("Not sung")}</span><span data-hour="off">${t("No clip")}</span></p>
    </section>`;
}
