import { errorInWords } from "../lib/faults.js";
import { html, useEffect } from "../lib/view.js";
import { t } from "../lib/words.js";

export const Loading = () => html`<p class="loading" role="status">${t("Loading…")}</p>`;

export const Empty = ({ title, children }) => html`<div class="empty"><b>${title}</b><p class="quiet">${children}</p></div>`;

/** Its child is a function, which draws the data once that is there. */
export function Awaited({ of: { data, error }, children: draw }) {
  if (data !== undefined) return draw(data);
  return error ? html`<p class="notice bad" role="alert">${errorInWords(error)}</p>` : html`<${Loading} />`;
}

/** A screen's heading, which also names the browser's tab. */
export function Heading({ title, below, children }) {
  useEffect(() => void (document.title = `${title} · Zwitscher`), [title]);
  return html`<div class="heading"><div><h1>${title}</h1>${below && html`<p class="quiet">${below}</p>`}</div>${children}</div>`;
}

function Tabs({ labels, current }) {
  return html`
    <nav class="tabs" aria-label=${t("Parts of this screen")}>
      ${Object.entries(labels).map(([name, label]) => html`<a href="#/${name}" aria-current=${name === current ? "page" : null}>${label}</a>`)}
    </nav>`;
}

export const HistoryHeading = ({ current }) => html`
  <${Heading} title=${t("History")}>
    <${Tabs} current=${current} labels=${{ history: t("Visits"), calendar: t("Calendar"), species: t("Species") }} />
  <//>`;

export const StationHeading = ({ current }) => html`
  <${Heading} title=${t("Station")}><${Tabs} current=${current} labels=${{ health: t("Health"), settings: t("Settings"), connections: t("Connections") }} /><//>`;

export const Figures = ({ of }) => html`
  <dl class="figures">${of.filter(Boolean).map(([label, value]) => html`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;
