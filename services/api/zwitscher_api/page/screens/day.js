import { useApi, usePages } from "../lib/data.js";
import { dayAfter, dayName, today } from "../lib/format.js";
import { link } from "../lib/route.js";
import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { DayCards, DayFigures } from "../parts/day.js";
import { Icon } from "../parts/icon.js";
import { Awaited, Empty, Heading } from "../parts/states.js";
import { PagedVisits } from "../parts/visit.js";

function Day({ day }) {
  const step = (days, icon, label) => html`
    <a class="button round" href=${link("day", dayAfter(day.date, days))} aria-label=${label}><${Icon} name=${icon} /></a>`;
  const attended = day.hours.some(({ listened, watched }) => listened + watched > 0);
  return html`
    <div class="row">
      ${step(-1, "back", t("The day before"))}
      ${day.date < today() && step(1, "forward", t("The day after"))}
      <a href=${link("calendar", day.date.slice(0, 4))}>${t("Calendar")}</a>
    </div>
    <${Heading} title=${dayName(day.date)}><${DayFigures} day=${day} /><//>
    <div class="columns day">
      <div class="stack overview"><${DayCards} day=${day} /></div>
      <section class="stack feed">
        <h2>${t("Visits")}</h2>
        <${PagedVisits} pages=${usePages("observations", { day: day.date })}>
          ${attended
            ? html`<${Empty} title=${t("No birds")}>${t("The station was listening, and noticed none.")}<//>`
            : html`<${Empty} title=${t("Not listening")}>${t("The station was off on this day, or had no source.")}<//>`}
        <//>
      </section>
    </div>`;
}

export default ({ subject }) => html`
  <${Awaited} of=${useApi(`days/${encodeURIComponent(subject || "today")}`)}>${(day) => html`<${Day} day=${day} />`}<//>`;
