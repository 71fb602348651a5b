import { useApi } from "../lib/data.js";
import { dateOf, dayName, duration, number, when } from "../lib/format.js";
import { latinOf, nameOf } from "../lib/reasons.js";
import { link } from "../lib/route.js";
import { html, useEffect, useMemo, useRef, useState } from "../lib/view.js";
import { t, tn } from "../lib/words.js";
import { Chart } from "../parts/chart.js";
import { Awaited, Empty, Figures, Heading, HistoryHeading } from "../parts/states.js";
import { Photo, Visits } from "../parts/visit.js";

const ANY_YEAR = 2025;

function AllSpecies({ items }) {
  if (!items.length) return html`<${Empty} title=${t("No bird yet")}>${t("Every species with a confirmed visit will be listed here.")}<//>`;
  return html`
    <h2>${tn(items.length, "one species", "{n} species")}</h2>
    <ol class="species card">
      ${items.map((each) => html`
        <li key=${each.scientific_name} style=${{ "--share": each.visits / items[0].visits }}>
          <span><a href=${link("species", each.scientific_name)}>${nameOf(each)}</a> <i class="quiet" lang="la">${latinOf(each)}</i></span>
          <span class="quiet last">${when(each.last)}</span>
          <span class="count">${number(each.visits)}</span>
        </li>`)}
    </ol>`;
}

const busiest = (points) => points.reduce((best, each, at) => (each.visits > points[best].visits ? at : best), 0);

/** The API's weeks are four to a month, so every fourth is longer. In pairs that hardly shows. */
function halfMonths(weeks) {
  const pair = (at, key) => weeks[2 * at][key] + weeks[2 * at + 1][key];
  return Array.from({ length: weeks.length / 2 }, (_, at) => ({ visits: pair(at, "visits"), listened: pair(at, "listened"), watched: pair(at, "watched") }));
}

function Habits({ of: { rhythm, season: weeks } }) {
  const season = useMemo(() => halfMonths(weeks), [weeks]);
  const hour = { label: t("Hour"), of: (at) => `${at}:00` };
  const week = { label: t("From"), of: (at) => dayName(Date.UTC(ANY_YEAR, at >> 1, at % 2 ? 15 : 1), { day: "numeric", month: "short" }) };
  const month = (at) => [2 * at + 0.5, dayName(Date.UTC(ANY_YEAR, at), { month: "narrow" })];
  const byHour = t("Most visits are around {time}.", { time: hour.of(busiest(rhythm)) });
  const byWeek = t("Most visits are in the weeks from {day}.", { day: week.of(busiest(season)) });
  return html`
    <div class="columns">
      <section class="card">
        <h2>${t("Through the day")}</h2>
        <${Chart} points=${rhythm} name=${hour} ticks=${new Map([0, 3, 6, 9, 12, 15, 18, 21].map((at) => [at, at]))} summary=${byHour} />
      </section>
      <section class="card">
        <h2>${t("Through the year")}</h2>
        <${Chart} points=${season} name=${week} ticks=${new Map([...Array(12).keys()].map(month))} summary=${byWeek} />
      </section>
    </div>`;
}

/** Its code and its data are fetched only once it comes into view. */
function Repertoire(properties) {
  const section = useRef(null);
  const [loaded, setLoaded] = useState({});
  useEffect(() => {
    const load = () => import("../repertoire/repertoire.js").then((data) => setLoaded({ data }), () => setLoaded({ error: { status: 0 } }));
    const watcher = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && load(), { rootMargin: "50%" });
    watcher.observe(section.current);
    return () => watcher.disconnect();
  }, []);
  return html`
    <section class="stack repertoire" ref=${section}>
      <h2>${t("Repertoire")}</h2>
      ${(loaded.data || loaded.error) && html`<${Awaited} of=${loaded}>${({ default: Whole }) => html`<${Whole} ...${properties} />`}<//>`}
    </section>`;
}

const OneSpecies = ({ of }) => html`
  <${Heading} title=${nameOf(of)} below=${html`<i lang="la">${latinOf(of)}</i>`}>
    <${Figures} of=${[
      [t("Visits"), number(of.visits)],
      [t("Days"), number(of.days)],
      of.listened > 0 && [t("Listened"), duration(of.listened)],
      of.watched > 0 && [t("Watched"), duration(of.watched)],
      [t("First"), dateOf(of.first)],
      [t("Last"), dateOf(of.last)],
    ]} />
  <//>
  <${Habits} of=${of} />
  ${of.best_photos.length > 0 && html`
    <section class="stack">
      <h2>${t("Best photos")}</h2>
      <div class="gallery">${of.best_photos.map((each) => html`<a key=${each.id} href=${link("observation", each.id)}><${Photo} of=${each} /></a>`)}</div>
    </section>`}
  ${of.best_recordings.length > 0 && html`
    <section class="stack results"><h2>${t("Best recordings")}</h2><${Visits} of=${of.best_recordings} /></section>`}
  <p><a class="button" href=${link("history", "", { species: of.scientific_name })}>${t("All its visits")}</a></p>
  <${Repertoire} key=${of.scientific_name} species=${of.scientific_name} hasClips=${of.best_recordings.length > 0} />`;

export default function Species({ subject }) {
  const found = useApi(subject ? `species/${encodeURIComponent(subject)}` : "species");
  return html`
    ${!subject && html`<${HistoryHeading} current="species" />`}
    <${Awaited} of=${found}>${(data) => (subject ? html`<${OneSpecies} of=${data} />` : html`<${AllSpecies} items=${data.items} />`)}<//>`;
}
