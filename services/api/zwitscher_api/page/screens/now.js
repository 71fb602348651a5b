import { useApi, useLiveVisits, useSettled } from "../lib/data.js";
import { dayName, today } from "../lib/format.js";
import { HealthContext, station } from "../lib/station.js";
import { html, useContext, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { DayCards, DayFigures, firstOf } from "../parts/day.js";
import { Icon } from "../parts/icon.js";
import { LiveCamera, LiveSound } from "../parts/live.js";
import { Notices } from "../parts/notices.js";
import { Awaited, Empty, Heading } from "../parts/states.js";
import { PagedVisits } from "../parts/visit.js";

const TODAY_MS = 30_000;

function LiveViews() {
  const [open, setOpen] = useState(null);
  const stages = useContext(HealthContext)?.stages ?? [];
  const of = (kind, icon, View) => stages.flatMap(({ details }) => details[kind] ?? []).map(({ name }) => ({ key: `${kind} ${name}`, name, icon, View }));
  const views = [...of("sources", "heard", LiveSound), ...of("cameras", "seen", LiveCamera)];
  const shown = views.find(({ key }) => key === open);
  return views.length > 0 && html`
    <div class="live stack">
      <div class="row wrap">
        ${views.map(({ key, name, icon }) => html`
          <button key=${key} aria-pressed=${key === open} onClick=${() => setOpen(key === open ? null : key)}>
            <${Icon} name=${icon} />${icon === "heard" ? t("Live sound: {name}", { name }) : t("Live camera: {name}", { name })}
          </button>`)}
      </div>
      ${shown && html`<${shown.View} key=${shown.key} name=${shown.name} />`}
    </div>`;
}

const Welcome = () => html`
  <section class="card welcome">
    <div>
      <h2>${t("Where is this station?")}</h2>
      <p>${t("With its place and time zone it rules out birds that do not live here, and counts your days. It takes a minute.")}</p>
    </div>
    <a class="button primary" href="#/setup">${t("Set up the station")}</a>
  </section>`;

export default function Now() {
  const visits = useLiveVisits();
  const day = useApi("days/today", { every: TODAY_MS, version: useSettled(visits.counted, 300) });
  function badgeFor({ scientific_name, start }) {
    const species = day.data?.species.find((each) => each.scientific_name === scientific_name && Date.parse(each.first) === Date.parse(start));
    return species && (firstOf(species) ?? t("First today"));
  }
  return html`
    ${!(station.location && station.timezone) && html`<${Welcome} />`}
    <${Notices} />
    <${Heading} title=${dayName(day.data?.date ?? today(), { weekday: "long", day: "numeric", month: "long" })} below=${station.note}>
      ${day.data && html`<${DayFigures} day=${day.data} />`}
    <//>
    <div class="columns day">
      <div class="stack overview">
        <${Awaited} of=${day}>${(data) => html`<${DayCards} day=${data} />`}<//>
      </div>
      <section class="stack feed">
        <h2>${t("Latest visits")}</h2>
        <${LiveViews} />
        <${PagedVisits} pages=${visits} badgeFor=${badgeFor}>
          <${Empty} title=${t("No bird yet")}>${t("Each one appears here the moment it is noticed.")}<//>
        <//>
      </section>
    </div>`;
}
