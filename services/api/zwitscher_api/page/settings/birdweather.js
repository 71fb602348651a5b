import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, Field } from "../parts/form.js";
import { Destination, isFixed, NeedsLocation, VERBATIM } from "./destination.js";
import { Save, useSaving } from "./saving.js";

const TOKEN = "birdweather_token";
const BLUR = "birdweather_blur_km";

export function BirdWeather({ settings }) {
  const save = useSaving(settings, (fields) => fields);
  const sharing = Boolean(settings.data[TOKEN]);
  return html`
    <section class="card stack">
      <h2>BirdWeather</h2>
      <p class="quiet">${t("Puts each visit that was heard on a public map, with its clip. Only clips in which no speech was found are sent.")}</p>
      ${sharing && html`<${Destination} settings=${settings} name="BirdWeather" without=${{ [TOKEN]: null }} /><${NeedsLocation} />`}
      <form class="stack" onSubmit=${save.submit}>
        <div class="row wrap">
          ${!sharing && html`<${Field} key="token" label=${t("Token of your station")} hint=${t("From your account at app.birdweather.com.")} name=${TOKEN} required ...${VERBATIM} fault=${save.faultAt(TOKEN)} />`}
          <${Field} key="blur" label=${t("Blur the location, in km")} name=${BLUR} type="number" min="0" max="100" step="any" required
            initial=${settings.data[BLUR]} disabled=${isFixed(settings, BLUR)} fault=${save.faultAt(BLUR)} />
        </div>
        <${Save} action=${save} label=${sharing ? null : t("Start sharing")} />
        <${Fault} of=${save} fields=${[TOKEN, BLUR]} />
      </form>
    </section>`;
}
