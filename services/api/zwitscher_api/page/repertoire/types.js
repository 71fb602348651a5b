import { api } from "../lib/api.js";
import { dateOf, number } from "../lib/format.js";
import { link } from "../lib/route.js";
import { html, useEffect, useRef, useState } from "../lib/view.js";
import { t, tn } from "../lib/words.js";
import { Fault, Field, useAction } from "../parts/form.js";
import { Player } from "../parts/player.js";

const PICTURE_HERTZ = 12_000;
const ABOVE_HERTZ = 2500;

export const cardId = (id) => `type-${id}`;
export const titleOf = ({ id, name }) => name || t("Type {id}", { id });

/** What lies before and after the syllable is dimmed, as it is in the sound. Little is shown above `high`. */
export function Excerpt({ of, name, high = of.high }) {
  const share = (second) => `${(100 * (second - of.first)) / (of.last - of.first)}%`;
  return html`
    <div class="excerpt" style=${{ "--zoom": Math.max(PICTURE_HERTZ / (high + ABOVE_HERTZ), 1), "--onset": share(of.onset - 0.01), "--offset": share(of.offset + 0.01) }}>
      <${Player} name=${name} clip=${of.sound_url} picture=${of.spectrogram_url} />
      <a class="quiet" href=${link("observation", of.observation_id)}>${dateOf(of.time)}</a>
    </div>`;
}

function Naming({ kind, path, close }) {
  const form = useRef(null);
  useEffect(() => {
    form.current.elements.name.focus();
    form.current.elements.name.select();
  }, []);
  const save = useAction(async ({ name }) => {
    await api(`${path}/types/${kind.id}`, "PUT", { name });
    close();
  });
  return html`
    <form ref=${form} onSubmit=${save.submit} onKeyDown=${({ key }) => key === "Escape" && close()}>
      <div class="row">
        <${Field} name="name" label=${t("Name of type {id}", kind)} initial=${kind.name} maxlength="60" autocomplete="off" fault=${save.faultAt("name")} />
        <button class="primary">${t("Save")}</button>
      </div>
      <${Fault} of=${save} fields=${["name"]} />
    </form>`;
}

function Type({ kind, path, changed }) {
  const [naming, setNaming] = useState(false);
  const opener = useRef(null);
  function close() {
    setNaming(false);
    opener.current.focus();
    changed();
  }
  const band = { low: number(kind.low / 1000, 1), high: number(kind.high / 1000, 1) };
  return html`
    <li class="card stack" id=${cardId(kind.id)} tabindex="-1">
      <div class="row">
        <b class="letter">${kind.id}</b>
        <h3 class="grows">${titleOf(kind)}</h3>
        <button class="link" ref=${opener} aria-expanded=${naming} onClick=${() => setNaming(!naming)}>${kind.name ? t("Rename") : t("Name it")}<span class="unseen"> ${kind.id}</span></button>
      </div>
      <p class="quiet">${tn(kind.visits, "In one visit", "In {n} visits")} · ${number(1000 * kind.seconds)} ms · ${band.low}–${band.high} kHz</p>
      ${naming && html`<${Naming} kind=${kind} path=${path} close=${close} />`}
      ${kind.examples.length
        ? html`<div class="excerpts">${kind.examples.map((each, at) => html`<${Excerpt} key=${each.sound_url} of=${each} high=${kind.high} name="${titleOf(kind)}, ${at + 1}" />`)}</div>`
        : html`<p class="quiet">${t("Its clips are no longer stored. It gets new examples when it is sung again.")}</p>`}
    </li>`;
}

export const Types = ({ of, ...others }) => html`<ul class="types">${of.map((kind) => html`<${Type} key=${kind.id} kind=${kind} ...${others} />`)}</ul>`;
