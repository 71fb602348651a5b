// The first run: the settings that matter, one at a time.
import { useApi } from "../lib/data.js";
import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Awaited, Heading } from "../parts/states.js";
import { Place } from "../settings/place.js";
import { Cameras, Microphones } from "../settings/sources.js";

export default function Setup({ subject }) {
  const settings = useApi("settings");
  const onward = (href, label) => html`<p><a class="button primary" href=${href}>${label}</a></p>`;
  const steps = {
    place: [t("Place"), () => html`<${Place} settings=${settings} label=${t("Save and go on")} onSaved=${() => location.assign("#/setup/microphone")} />`],
    microphone: [t("Microphone"), () => html`<${Microphones} settings=${settings} />${onward("#/setup/camera", t("Go on"))}`],
    camera: [t("Camera"), () => html`<${Cameras} settings=${settings} />${onward("#/", t("To the birds"))}`],
  };
  const current = Object.hasOwn(steps, subject) ? subject : "place";
  return html`
    <div class="narrow stack">
      <${Heading} title=${t("Set up the station")} />
      <nav class="tabs" aria-label=${t("Steps")}>
        ${Object.entries(steps).map(([name, [label]], at) => html`<a href="#/setup/${name}" aria-current=${name === current ? "step" : null}>${at + 1}. ${label}</a>`)}
      </nav>
      <${Awaited} of=${settings}>${steps[current][1]}<//>
    </div>`;
}
