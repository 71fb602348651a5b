import { html, useRef } from "../lib/view.js";
import { locale, t } from "../lib/words.js";
import { Fault, Field, useAction } from "../parts/form.js";
import { Fixed, Save, useSaving } from "./saving.js";

const FIELDS = ["lat", "lon", "timezone", "language", "note"];

/** What is no number is sent as it is, for the station to say what is wrong. */
function degrees(text = "") {
  const number = Number(text.replace(",", ".").replace("−", "-"));
  return text.trim() === "" ? null : Number.isFinite(number) ? number : text;
}

export const coordinatesIn = ({ lat, lon }) => ({ lat: degrees(lat), lon: degrees(lon) });

export function Coordinates({ action, lat, lon, disabled }) {
  const row = useRef(null);
  const locate = useAction(async () => {
    const { coords } = await new Promise((resolve, reject) =>
      navigator.geolocation.getCurrentPosition(resolve, () => reject(new Error(t("This device does not tell its position.")))));
    row.current.querySelectorAll("input").forEach((input, at) => (input.value = [coords.latitude, coords.longitude][at].toFixed(3)));
  });
  return html`
    <div class="row top" ref=${row}>
      <${Field} label=${t("Latitude")} name="lat" initial=${lat} placeholder="48.77" disabled=${disabled} fault=${action.faultAt("lat")} hint=${t("South is negative.")} />
      <${Field} label=${t("Longitude")} name="lon" initial=${lon} placeholder="11.43" disabled=${disabled} fault=${action.faultAt("lon")} hint=${t("West is negative.")} />
    </div>
    ${isSecureContext && !disabled && html`<p><button type="button" class="link" onClick=${locate.run}>${t("Use this device's position")}</button></p>`}
    <${Fault} of=${locate} />`;
}

function languageName(code) {
  const tag = code.replace("_uk", "_gb").replace("_", "-");
  return new Intl.DisplayNames([tag, locale], { type: "language" }).of(tag);
}

/** At the first run, the browser's zone and language are offered. */
export function Place({ settings, label, onSaved }) {
  const { lat, lon, timezone, language, languages, note, fixed } = settings.data;
  const save = useSaving(settings, (fields) => ({ ...fields, ...coordinatesIn(fields), note: fields.note || null }), onSaved);
  const zone = timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = [...new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  const browsers = navigator.language.slice(0, 2);
  const offered = !timezone && language === "en" && languages.includes(browsers) && !fixed.includes("language") ? browsers : language;
  const field = (name, attributes) => html`<${Field} name=${name} disabled=${fixed.includes(name)} fault=${save.faultAt(name)} ...${attributes} />`;
  return html`
    <form class="card stack" onSubmit=${save.submit}>
      <h2>${t("Place and language")}</h2>
      <p class="quiet">${t("The nearest town is close enough. The place leaves your network only if you share with BirdWeather.")}</p>
      <${Coordinates} action=${save} lat=${lat} lon=${lon} disabled=${fixed.includes("lat")} />
      <div class="row top wrap">
        ${field("timezone", { label: t("Time zone"), initial: zone, options: zones.map((each) => [each, each.replaceAll("_", " ")]) })}
        ${field("language", {
          label: t("Language"),
          initial: offered,
          options: [...new Set([language, ...languages])].map((each) => [each, languageName(each)]),
          hint: t("Of species names. The page itself speaks English and German."),
        })}
      </div>
      ${field("note", { label: t("A line for the first screen"), initial: note, maxlength: 500 })}
      <${Fixed} settings=${settings} names=${FIELDS} />
      <${Fault} of=${save} fields=${FIELDS} />
      <${Save} action=${save} label=${label} />
    </form>`;
}
