import { useApi } from "../lib/data.js";
import { bytes, duration, number, percent, when } from "../lib/format.js";
import { HealthContext } from "../lib/station.js";
import { html, useContext } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Notices } from "../parts/notices.js";
import { Figures, Loading, StationHeading } from "../parts/states.js";

const SLOWLY_MS = 15_000;

const stateInWords = (state) => ({
  ok: t("Running"), starting: t("Starting"), problem: t("Needs attention"), offline: t("Not running"),
  ready: t("Ready"), loading: t("Loading…"), failed: t("Failed"), off: t("Off"),
  listening: t("Listening"), watching: t("Watching"), resting: t("Resting"), finished: t("Finished playing"),
  missing: t("Missing"), stalled: t("Stalled"), flat: t("Silent"), garbled: t("Unreadable"),
})[state] ?? t("Starting");

/** Its title, and what it counts. */
const about = (name) => ({
  "capture-audio": [t("Microphones"), t("Windows a minute")],
  gate: [t("Gate"), t("Windows a minute")],
  "audio-classifier": [t("Species by sound"), t("Windows a minute")],
  "capture-video": [t("Cameras"), t("Frames a minute")],
  vision: [t("Species by sight"), t("Frames a minute")],
  fusion: [t("Records"), t("Findings a minute")],
  relay: [t("Sending")],
  api: [t("This page")],
  broker: [t("MQTT broker")],
})[name];

function Stage({ of: { name, state, per_minute, lag_seconds, details, models } }) {
  const [title, unit] = about(name);
  const lines = [
    ...(details.sources ?? details.cameras ?? []).map((each) => `${each.name}: ${stateInWords(each.state)}`),
    ...models.filter((each) => each.name && each.role !== "gate" && each.state !== "off").map((each) => `${each.role === "range" ? t("Range filter") : each.name}: ${stateInWords(each.state)}`),
    details.clips_to_rescore && t("{n} clips wait for BirdNET", { n: details.clips_to_rescore }),
  ];
  return html`
    <li class="card stage" data-stage=${name}>
      <h3>${title}</h3>
      <p class="state" data-state=${state}>${stateInWords(state)}</p>
      ${per_minute !== null && html`<p><span class="quiet">${unit}:</span> <b>${number(per_minute)}</b></p>`}
      ${lag_seconds !== null && html`<p><span class="quiet">${t("Lag")}:</span> <b>${duration(lag_seconds)}</b></p>`}
      ${lines.filter(Boolean).map((line) => html`<p class="quiet">${line}</p>`)}
    </li>`;
}

function Chain({ stages }) {
  const lane = (...names) => html`<ol class="lane">${names.map((name) => html`<${Stage} key=${name} of=${stages.find((each) => each.name === name)} />`)}</ol>`;
  const hasCamera = stages.some(({ details }) => details.cameras?.length);
  return html`
    <section class="stack">
      <h2>${t("The chain")}</h2>
      <div class="chain">
        <div class="stack">
          ${lane("capture-audio", "gate", "audio-classifier")}
          ${hasCamera && lane("capture-video", "vision")}
        </div>
        ${lane("fusion", "relay", "api")}
      </div>
      ${stages.find(({ name }) => name === "broker").state !== "ok" && lane("broker")}
    </section>`;
}

const Gate = ({ of }) => html`
  <section class="card stack">
    <h2>${t("Gate")}</h2>
    <${Figures} of=${[
      [t("Work saved"), of.skipped_share === null ? "–" : percent(of.skipped_share)],
      [t("Birds missed, about"), of.miss_rate === null ? "–" : percent(of.miss_rate)],
    ]} />
    <p class="quiet">${t("The gate skips sound without birds. Of {n} skipped windows that were checked anyway, {missed} held one.", { n: number(of.rejected_windows_audited), missed: number(of.audited_with_bird) })}</p>
  </section>`;

const Disk = ({ of }) => html`
  <section class="card stack">
    <h2>${t("Disk")}</h2>
    <${Figures} of=${[[t("Free"), bytes(of.free_bytes)], of.media_bytes !== null && [t("Clips and photos"), bytes(of.media_bytes)], [t("Records"), bytes(of.database_bytes)]]} />
    <meter aria-label=${t("Share of the disk in use")} value=${1 - of.free_bytes / of.total_bytes} high="0.9" optimum="0" />
  </section>`;

function Privacy() {
  const { data } = useApi("withheld?days=7", { every: SLOWLY_MS });
  const share = (counts, reason) => t("{n} of {all}", { n: number(counts[reason] ?? 0), all: number(Object.values(counts).reduce((sum, each) => sum + each, 0)) });
  return data && html`
    <section class="card stack">
      <h2>${t("Not stored in the last week")}</h2>
      <${Figures} of=${[[t("Clips with speech"), share(data.clip, "speech")], [t("Photos with people"), share(data.photo, "person")]]} />
      <p class="quiet">${t("Their birds are recorded all the same.")}</p>
    </section>`;
}

function Gaps() {
  const { data } = useApi("gaps?limit=8", { every: SLOWLY_MS });
  const reason = (code) => ({
    source_interrupted: t("The source was interrupted"), source_flat: t("The microphone was silent"),
    lost_in_transit: t("Lost on the way"), no_model: t("No model was ready"),
    night: t("Night"), overloaded: t("The station was overloaded"), not_running: t("The station or a part of it was not running"),
  })[code];
  return data?.length > 0 && html`
    <section class="card stack">
      <h2>${t("Latest gaps")}</h2>
      <table class="plain">
        <thead><tr>${[t("Time"), t("Length"), t("Source"), t("Reason")].map((each) => html`<th scope="col">${each}</th>`)}</tr></thead>
        <tbody>
          ${data.map((gap) => html`
            <tr><td>${when(gap.start)}</td><td>${duration((Date.parse(gap.end) - Date.parse(gap.start)) / 1000)}</td><td>${gap.source}</td><td>${reason(gap.reason)}</td></tr>`)}
        </tbody>
      </table>
    </section>`;
}

export default function Health() {
  const health = useContext(HealthContext);
  return html`
    <${StationHeading} current="health" />
    <${Notices} />
    ${!health ? html`<${Loading} />` : html`
      <${Chain} stages=${health.stages} />
      ${health.stages.some(({ details }) => details.clock_synchronised === false) && html`<p class="quiet">${t("The clock is not synchronised, so times may be wrong.")}</p>`}
      <div class="thirds"><${Gate} of=${health.gate} />${health.disk && html`<${Disk} of=${health.disk} />`}<${Privacy} /></div>
      <${Gaps} />
      <p class="quiet">Zwitscher ${health.version} · <a href="/docs">API</a></p>`}`;
}
