import { useApi } from "../lib/data.js";
import { html } from "../lib/view.js";
import { Awaited, StationHeading } from "../parts/states.js";
import { Alerts } from "../settings/alerts.js";
import { BirdWeather } from "../settings/birdweather.js";
import { HomeAssistant } from "../settings/home-assistant.js";

export default function Connections() {
  const settings = useApi("connections");
  return html`
    <${StationHeading} current="connections" />
    <${Awaited} of=${settings}>${() => html`
      <div class="columns even">
        <div class="stack"><${HomeAssistant} settings=${settings} /><${BirdWeather} settings=${settings} /></div>
        <${Alerts} settings=${settings} />
      </div>`}<//>`;
}
