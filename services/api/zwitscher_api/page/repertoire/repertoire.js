import { api } from "../lib/api.js";
import { useApi } from "../lib/data.js";
import { duration, number, when } from "../lib/format.js";
import { link } from "../lib/route.js";
import { html, useEffect, useState } from "../lib/view.js";
import { t, tn } from "../lib/words.js";
import { Fault, useAction } from "../parts/form.js";
import { Awaited, Empty, Figures } from "../parts/states.js";
import { Activity } from "./activity.js";
import { Motifs, Transitions, TypeMap } from "./order.js";
import { cardId, Types } from "./types.js";

const POLL_MS = 1500;
const FIRST_SHOWN = 6;

function Nothing({ of, hasClips }) {
  if (!of.switched_on) return html`<${Empty} title=${t("Repertoires are switched off")}><a href=${link("settings")}>${t("Switch them on in the settings.")}</a><//>`;
  if (of.time) return html`<${Empty} title=${t("No type of syllable yet")}>${t("A type needs several clear syllables that are alike. More clips will bring them.")}<//>`;
  if (!hasClips) return html`<${Empty} title=${t("No clip to go by")}>${t("A repertoire is made from the stored clips of confirmed visits.")}<//>`;
  return html`<${Empty} title=${t("Its song has not been sorted yet")}>${t("Tonight the station cuts its clips into syllables, and sorts them into types that you can hear and name.")}<//>`;
}

function Found({ of, path, changed }) {
  const [all, setAll] = useState(false);
  const [wanted, setWanted] = useState(null);
  useEffect(() => void (wanted && document.getElementById(cardId(wanted.id))?.focus()), [wanted]);
  function visit(id) {
    if (of.types.findIndex((each) => each.id === id) >= FIRST_SHOWN) setAll(true);
    setWanted({ id });
  }
  const shared = { of, visit, kinds: new Map(of.types.map((each) => [each.id, each])) };
  return html`
    <${Figures} of=${[[t("Types"), number(of.types.length)], [t("Syllables"), number(of.syllables)], [t("Clips"), number(of.clips)], [t("Sound"), duration(of.seconds)]]} />
    <p class="quiet">${t("A type is a shape of syllable, and those heard in most visits come first. One from a single visit may be another bird's. Each picture plays its sound.")}</p>
    <${Types} of=${all ? of.types : of.types.slice(0, FIRST_SHOWN)} path=${path} changed=${changed} />
    ${of.types.length > FIRST_SHOWN && html`
      <p><button aria-expanded=${all} onClick=${() => setAll(!all)}>${all ? t("Show fewer") : t("Show all {n} types", { n: of.types.length })}</button></p>`}
    <div class="balanced"><${Motifs} ...${shared} /><${Transitions} ...${shared} /><${TypeMap} ...${shared} /></div>
    <${Activity} of=${of} />`;
}

export default function Repertoire({ species, hasClips }) {
  const path = `repertoires/${encodeURIComponent(species)}`;
  const [version, setVersion] = useState(0);
  const [asked, setAsked] = useState(null); // the answer that was on show then
  const changed = () => setVersion((before) => before + 1);
  const [polling, setPolling] = useState(false);
  const found = useApi(path, { version, every: polling && POLL_MS });
  const { data } = found;
  useEffect(() => setPolling(Boolean(data?.in_work)), [data]);
  const renew = useAction(async () => {
    await api(path, "POST");
    setAsked(data);
    changed();
  });
  const working = renew.busy || data?.in_work || data === asked;
  const state = () => [
    asked ? t("Done.") : "",
    data.time ? t("Last change: {time}.", { time: when(data.time) }) : "",
    data.waiting ? tn(data.waiting, "One clip is still waiting.", "{n} clips are still waiting.") : "",
  ].join(" ").trim();
  return html`
    <link rel="stylesheet" href="/page/styles/repertoire.css" />
    <${Awaited} of=${found}>${() => html`
      ${data.types.length ? html`<${Found} of=${data} path=${path} changed=${changed} />` : html`<${Nothing} of=${data} hasClips=${hasClips} />`}
      ${data.switched_on && (hasClips || data.time) && html`
        <div class="row wrap">
          <button class=${data.time ? "" : "primary"} aria-disabled=${working} onClick=${() => working || renew.run()}>${t("Sort its clips now")}</button>
          <p class="quiet" role="status">${working ? t("Sorting. This may take a few minutes.") : state()}</p>
        </div>
        <${Fault} of=${renew} />`}`}<//>`;
}
