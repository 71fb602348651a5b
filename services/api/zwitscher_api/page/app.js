import { useApi } from "./lib/data.js";
import { useRoute } from "./lib/route.js";
import { HealthContext, useStation } from "./lib/station.js";
import { html, render, useEffect, useRef, useState } from "./lib/view.js";
import { speak, t } from "./lib/words.js";
import { Icon } from "./parts/icon.js";
import { Empty, Loading } from "./parts/states.js";

const HEALTH_MS = 3000;
// Each screen is the file of that name, and lies under one tab.
const TAB_OF = {
  now: "now",
  history: "history",
  calendar: "history",
  day: "history",
  species: "history",
  observation: "history",
  review: "review",
  discover: "discover",
  health: "health",
  settings: "health",
  connections: "health",
  setup: "health",
};

const tabs = () => ({ now: t("Now"), history: t("History"), review: t("Review"), discover: t("Discover"), health: t("Station") });

/** What the station is doing, in a word or two. */
function activity({ status, stages }) {
  if (status !== "ok") return status === "starting" ? t("Starting") : t("Needs attention");
  const [sources, cameras] = ["sources", "cameras"].map((kind) => stages.flatMap(({ details }) => details[kind] ?? []));
  if ([...sources, ...cameras].every(({ state }) => state === "finished")) return t("Finished playing");
  const listening = sources.some(({ state }) => state !== "finished");
  if (cameras.some(({ state }) => state === "watching")) return listening ? t("Listening and watching") : t("Watching");
  return listening ? t("Listening") : t("Resting");
}

function Screen({ name, subject, query }) {
  const [loaded, setLoaded] = useState(null);
  useEffect(() => {
    if (Object.hasOwn(TAB_OF, name)) import(`./screens/${name}.js`).then(setLoaded, () => setLoaded({}));
    else setLoaded({});
  }, []);
  if (!loaded) return html`<${Loading} />`;
  if (!loaded.default) return html`<${Empty} title=${t("This page cannot be shown")}><a href="/">${t("Back to the start")}</a><//>`;
  return html`<${loaded.default} subject=${subject} query=${query} />`;
}

function App() {
  const station = useStation();
  const health = useApi("health", { every: HEALTH_MS });
  const { name, subject, query } = useRoute();
  const main = useRef(null);
  const offline = Boolean(health.error);

  useEffect(() => {
    scrollTo(0, 0);
    main.current.focus({ preventScroll: true }); // a screen reader starts at the new screen
  }, [name, subject]);

  return html`
    <header class="top">
      <a class="brand" href="#/">
        <img src="/page/icon.svg" alt="" width="30" height="30" />
        <b>Zwitscher</b> <span class="quiet">${station?.name}</span>
      </a>
      <nav aria-label=${t("Screens")}>
        ${Object.entries(tabs()).map(([tab, label]) => html`
          <a href="#/${tab}" aria-current=${TAB_OF[name] === tab ? "page" : null}><${Icon} name=${tab} />${label}</a>`)}
      </nav>
      <a class="state" href="#/health" data-state=${offline ? "offline" : (health.data?.status ?? "starting")}>
        ${offline ? t("No connection") : health.data ? activity(health.data) : t("Connecting")}
      </a>
    </header>
    <main ref=${main} tabindex="-1">
      <div role="status">
        ${offline && html`<p class="notice bad">${t("The station cannot be reached. The page keeps trying, and catches up by itself.")}</p>`}
      </div>
      <${HealthContext.Provider} value=${health.data}>
        ${station && html`<${Screen} key="${name}/${subject}" name=${name} subject=${subject} query=${query} />`}
      <//>
    </main>`;
}

await speak(localStorage.getItem("language") ?? "en");
render(html`<${App} />`, document.body);
// Browsers offer this only over HTTPS and on the station itself.
navigator.serviceWorker?.register("/offline.js").catch(() => {});
