// Listen and Watch. The phone's own recorder and camera make the file, which works over plain HTTP.
import { api, withQuery } from "../lib/api.js";
import { usePages } from "../lib/data.js";
import { chance, number, when } from "../lib/format.js";
import { latinOf, nameOf, withheldInWords } from "../lib/reasons.js";
import { html, useEffect, useRef, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, Field, useAction } from "../parts/form.js";
import { Icon } from "../parts/icon.js";
import { Boxes, drawPicture } from "../parts/live.js";
import { Player } from "../parts/player.js";
import { Awaited, Empty, Heading } from "../parts/states.js";
import { More, Modality } from "../parts/visit.js";
import { Coordinates, coordinatesIn } from "../settings/place.js";

const MOST_BYTES = { sound: 64e6, photo: 32e6 };
const PHOTOS = "image/jpeg,image/png,image/webp"; // an iPhone then converts its HEIC
const RETRY_MS = 4000;
const RETRIES = 8;

/** The picture models may have to be loaded first. */
async function identify(kind, file, whereabouts) {
  if (file.size > MOST_BYTES[kind]) throw new Error(t("The file is too large."));
  for (let left = RETRIES; ; left--) {
    try {
      return await api(withQuery(`identify/${kind}`, whereabouts), "POST", file);
    } catch (error) {
      if (error.status !== 503 || !left) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

function Picker({ label, onPicked, ...attributes }) {
  function picked({ target }) {
    if (target.files[0]) onPicked(target.files[0]);
    target.value = "";
  }
  return html`<label class="button ${attributes.capture ? "primary" : ""}">${label}<input class="unseen" type="file" onChange=${picked} ...${attributes} /></label>`;
}

function Preview({ file, species }) {
  const canvas = useRef(null);
  useEffect(() => void drawPicture(canvas.current, file, { resizeWidth: 900 }).catch(() => {}), [file]);
  const boxes = species.filter(({ sure }, at) => sure || at === 0).flatMap((each) => each.boxes.map(({ left, top, right, bottom }) => [[left, top, right, bottom], nameOf(each)]));
  return html`<figure class="view"><canvas ref=${canvas} role="img" aria-label=${t("Your photo")} /><${Boxes} of=${boxes} /></figure>`;
}

function Found({ found, file, onKept }) {
  const unplaced = found.place_from === "station" && { lat: null, lon: null }; // that was only a guess
  const keep = useAction(async (fields) => onKept(await api("discoveries", "POST", { ...fields, ...unplaced, token: found.token })));
  const form = useRef(null);
  useEffect(() => form.current.querySelector(":checked").focus(), [found]);
  const remarks = [
    found.cut && t("Only the first {n} seconds were heard.", { n: number(found.seconds) }),
    found.stand_in && t("A small model stood in for BirdNET."),
    found.place_from === "station" && t("The station's place was assumed."),
  ];
  return html`
    <form class="card stack" ref=${form} onSubmit=${keep.submit}>
      ${found.modality === "seen" && html`<${Preview} file=${file} species=${found.species} />`}
      <fieldset class="choices">
        <legend>${found.species[0].sure ? t("This was found") : t("The station is not sure. It may be")}</legend>
        ${found.species.slice(0, 6).map((each, at) => html`
          <label key=${each.scientific_name}>
            <input type="radio" name="species" value=${each.scientific_name} defaultChecked=${at === 0} />
            <span><b>${nameOf(each)}</b> <i class="quiet" lang="la">${latinOf(each)}</i></span>
            ${each.out_of_range && html`<span class="tag">${t("Not expected there")}</span>`}
            <span>${chance(each.confidence)}</span>
          </label>`)}
      </fieldset>
      <p class="quiet">${remarks.filter(Boolean).join(" ")}</p>
      <div class="row wrap">
        <${Field} label=${t("Place")} name="place" maxlength="100" fault=${keep.faultAt("place")} />
        <${Field} label=${t("Your note")} name="note" maxlength="500" fault=${keep.faultAt("note")} />
      </div>
      <${Fault} of=${keep} fields=${["place", "note"]} />
      <button class="primary">${t("Keep it under Discoveries")}</button>
    </form>`;
}

function Discovery({ of, onDeleted }) {
  const remove = useAction(async () => {
    if (!confirm(t("Delete this discovery? This cannot be undone."))) return;
    await api(`discoveries/${of.id}`, "DELETE");
    onDeleted();
  });
  const place = of.place || (of.lat !== null && `${number(of.lat, 3)}°, ${number(of.lon, 3)}°`);
  return html`
    <li class="visit card discovery">
      ${of.media_url && (of.modality === "seen"
        ? html`<img class="photo" src=${of.media_url} alt=${t("Photo of {name}", { name: nameOf(of) })} loading="lazy" />`
        : html`<${Player} name=${nameOf(of)} clip=${of.media_url} />`)}
      <div class="about">
        <h3>${nameOf(of)} <i class="quiet" lang="la">${latinOf(of)}</i></h3>
        <p class="quiet facts"><time datetime=${of.time}>${when(of.time)}</time><${Modality} of=${of} />${place && html`<span>${place}</span>`}</p>
        <p>${of.note}</p>
        <p class="quiet">${withheldInWords(of.media_withheld)}</p>
        <${Fault} of=${remove} />
      </div>
      <button class="round" aria-label=${t("Delete {name}", { name: nameOf(of) })} onClick=${remove.run}><${Icon} name="delete" /></button>
    </li>`;
}

export default function Discover() {
  const [result, setResult] = useState(null);
  const pages = usePages("discoveries");
  const where = useRef(null);
  const ask = useAction(async (kind, file) => {
    setResult(null);
    const place = coordinatesIn(Object.fromEntries(new FormData(where.current)));
    const dated = kind === "sound" && file.lastModified > Date.UTC(2000) && file.lastModified < Date.now(); // a photo knows its own
    const time = dated ? new Date(file.lastModified).toISOString() : null;
    setResult({ file, found: await identify(kind, file, { ...place, time }) });
  });
  const picker = (kind, label, attributes) => html`<${Picker} label=${label} disabled=${ask.busy} onPicked=${(file) => ask.run(kind, file)} ...${attributes} />`;
  function onKept(discovery) {
    pages.change((shown = []) => [discovery, ...shown]);
    setResult(null);
  }
  const forget = ({ id }) => pages.change((shown) => shown.filter((each) => each.id !== id));
  return html`
    <${Heading} title=${t("Listen and Watch")} below=${t("Name a bird from a walk. It is kept apart from the station's counts.")} />
    <div class="columns even">
      <div class="stack">
        <div class="ways">
          <section class="card stack">
            <h2><${Icon} name="heard" />${t("Listen")}</h2>
            ${picker("sound", t("Record"), { accept: "audio/*,video/*", capture: "environment" })}
            ${picker("sound", t("Choose a recording"), { accept: "audio/*,video/*,.m4a,.opus,.flac" })}
          </section>
          <section class="card stack">
            <h2><${Icon} name="seen" />${t("Watch")}</h2>
            ${picker("photo", t("Take a photo"), { accept: PHOTOS, capture: "environment" })}
            ${picker("photo", t("Choose a photo"), { accept: PHOTOS })}
          </section>
        </div>
        <details open=${Boolean(ask.faultAt("query")) || undefined}>
          <summary>${t("Far from the station?")}</summary>
          <form class="card stack" ref=${where}>
            <p class="quiet">${t("Give the place first, so that its birds are expected. A photo may know its own.")}</p>
            <${Coordinates} action=${ask} />
          </form>
        </details>
        <div role="status">
          ${ask.busy && html`<p class="loading">${t("Looking for birds…")}</p>`}
          ${result?.found.species.length === 0 && html`<${Empty} title=${t("No bird was found")}>${t("Get closer if you can, and try again.")}<//>`}
        </div>
        ${result?.found.species.length > 0 && html`<${Found} ...${result} onKept=${onKept} />`}
        <${Fault} of=${ask} fields=${["lat", "lon"]} />
      </div>
      <section class="stack">
        <h2>${t("Discoveries")}</h2>
        <${Awaited} of=${pages}>
          ${(all) => all.length
            ? html`<ol class="visits">${all.map((each) => html`<${Discovery} key=${each.id} of=${each} onDeleted=${() => forget(each)} />`)}</ol><${More} pages=${pages} />`
            : html`<${Empty} title=${t("No discovery yet")}>${t("What you keep is listed here, with its place.")}<//>`}
        <//>
      </section>
    </div>`;
}
