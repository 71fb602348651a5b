// Microphones and cameras: those in use, those that are plugged in, and streams.
import { useApi } from "../lib/data.js";
import { number } from "../lib/format.js";
import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, Field } from "../parts/form.js";
import { Fixed, useSaving } from "./saving.js";
import { Zones } from "./zones.js";

const LEVEL_MS = 400;
const DEVICES_MS = 5000;

/** `kind` is the setting. Its child draws what else there is to show of a source. */
function Sources({ settings, kind, title, none, children: draw }) {
  const sources = settings.data[kind];
  const fixed = settings.data.fixed.includes(kind);
  const plugged = useApi(!fixed && "devices", { every: DEVICES_MS }).data?.[kind === "audio" ? "microphones" : "cameras"];
  const change = useSaving(settings, (wanted) => ({ [kind]: wanted }));
  const stream = useSaving(settings, ({ address }) => ({ [kind]: [...sources, { address: address.trim() }] }), (_, form) => form.reset());
  // A device that is chosen takes the place of "the first one found", which may be the same.
  const choose = (address) => change.run([...sources.filter((each) => each.address !== "auto"), { address }]);
  const remove = (source) => confirm(t("Remove {name}, with its address and zones?", source)) && change.run(sources.filter((each) => each !== source));
  const unused = plugged?.filter(({ address }) => !sources.some((each) => each.address === address)) ?? [];
  const described = (address) => (address === "auto" ? t("The first one found") : (plugged?.find((each) => each.address === address)?.label ?? address));
  return html`
    <section class="card stack">
      <h2>${title}</h2>
      ${sources.length === 0 && html`<p class="quiet">${none}</p>`}
      ${sources.map((source) => html`
        <div class="source stack" key=${source.name}>
          <div class="row">
            <p class="grows"><b>${source.name}</b> <span class="quiet">${described(source.address)}</span></p>
            ${!fixed && html`<button aria-label=${t("Remove {name}", source)} onClick=${() => remove(source)}>${t("Remove")}</button>`}
          </div>
          ${draw(source)}
        </div>`)}
      <${Fault} of=${change} />
      <${Fixed} settings=${settings} names=${[kind]} />
      ${!fixed && html`
        ${unused.map(({ address, label }) => html`<button key=${address} onClick=${() => choose(address)}>${t("Use {name}", { name: label })}</button>`)}
        ${plugged?.length === 0 && html`<p class="quiet">${t("None is plugged in. One appears here a moment after you plug it in.")}</p>`}
        <form class="row" onSubmit=${stream.submit}>
          <${Field} label=${kind === "audio" ? t("Address of a stream with sound") : t("Address of a network camera")} name="address" required
            placeholder="rtsp://user:password@camera/stream" autocomplete="off" autocapitalize="off" spellcheck=${false} fault=${stream.faultAt(kind)} />
          <button>${t("Add")}</button>
        </form>
        <${Fault} of=${stream} fields=${[kind]} />`}
    </section>`;
}

export function Microphones({ settings }) {
  const levels = useApi(settings.data.audio.length > 0 && "levels", { every: LEVEL_MS }).data;
  function level({ name }) {
    const decibels = levels?.find((each) => each.name === name)?.level_db ?? null;
    return html`
      <div class="row">
        <meter aria-label=${t("Level of {name}", { name })} min="-90" max="0" high="-3" optimum="-40" value=${decibels ?? -90} />
        <span class="quiet level">${decibels === null ? t("No sound") : `${number(decibels)} dB`}</span>
      </div>`;
  }
  return html`<${Sources} settings=${settings} kind="audio" title=${t("Microphones")} none=${t("No microphone is in use.")}>${level}<//>`;
}

export const Cameras = ({ settings }) => html`
  <${Sources} settings=${settings} kind="video" title=${t("Cameras")} none=${t("No camera is in use. The station also works by sound alone.")}>
    ${({ name }) => html`<${Zones} settings=${settings} name=${name} />`}
  <//>`;
