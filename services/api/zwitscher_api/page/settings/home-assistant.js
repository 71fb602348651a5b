import { html, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, Field, Switch } from "../parts/form.js";
import { Figures } from "../parts/states.js";
import { ChosenSpecies, Destination, Toggle, VERBATIM } from "./destination.js";
import { Save, useSaving } from "./saving.js";

const BROKER = "home_assistant_broker";

/** The host may be typed with its port, or as a whole address. */
function brokerAddress({ host, user, password, tls }) {
  const [, scheme = tls ? "mqtts://" : "mqtt://", place] = host.trim().match(/^(\w+:\/\/)?(.*)$/);
  const encoded = (text) => encodeURIComponent(text).replaceAll("*", "%2A");
  return `${scheme}${user.trim() ? `${encoded(user.trim())}:${encoded(password)}@` : ""}${place}`;
}

function OwnersBroker({ settings }) {
  const [tls, setTls] = useState(false);
  const save = useSaving(settings, (fields) => ({ [BROKER]: brokerAddress(fields), home_assistant_ca: fields.authority?.trim() || null }));
  return html`
    <p class="quiet">${t("Give the station a login for that broker. With Home Assistant's Mosquitto, any of its users will do.")}</p>
    <form class="stack" onSubmit=${save.submit}>
      <${Field} label=${t("Host of the broker")} name="host" required placeholder="192.168.1.10:1883" ...${VERBATIM} fault=${save.faultAt(BROKER)} />
      <div class="row wrap">
        <${Field} label=${t("User")} name="user" ...${VERBATIM} />
        <${Field} label=${t("Password")} name="password" type="password" autocomplete="new-password" />
      </div>
      <${Switch} name="tls" label=${t("Encrypt with TLS")} checked=${tls} onChange=${({ target }) => setTls(target.checked)} />
      ${tls && html`
        <${Field} tag="textarea" label=${t("Certificate of your own authority")} hint=${t("Only if the broker's certificate is home-made.")} name="authority"
          placeholder="-----BEGIN CERTIFICATE-----" ...${VERBATIM} fault=${save.faultAt("home_assistant_ca")} />`}
      <${Save} action=${save} label=${t("Connect")} />
      <${Fault} of=${save} fields=${[BROKER, "home_assistant_ca"]} />
    </form>`;
}

const StationsBroker = ({ of: { port, user, embedded, on_lan } }) => html`
  <p class="quiet">${t("In Home Assistant, add the integration MQTT and enter this. The station then appears by itself.")}</p>
  <${Figures} of=${[[t("Broker"), location.hostname], [t("Port"), port], [t("User"), user], embedded && [t("Protocol"), "3.1.1"]]} />
  <p class="quiet">${t("This command shows the password:")} <code>${embedded ? "zwitscher password --mqtt" : "docker compose run --rm setup password --mqtt"}</code></p>
  ${!on_lan && html`<p class="notice">${t("Only this machine can reach the station's broker. To open it to your network, set host to 0.0.0.0 in the settings file.")}</p>`}
  ${embedded && html`<p class="notice">${t("From 2027.1 on, Home Assistant needs MQTT 5, which this broker lacks. Then use Home Assistant's own Mosquitto, or run the station with Docker.")}</p>`}`;

export function HomeAssistant({ settings }) {
  const broker = settings.data[BROKER];
  const [way, setWay] = useState("owners");
  const ways = [["owners", t("Yes: send to that broker")], ["stations", t("No: use the station's broker")]];
  return html`
    <section class="card stack">
      <h2>Home Assistant</h2>
      ${broker ? html`
        <${Destination} settings=${settings} name="Home Assistant" shown=${broker} without=${{ [BROKER]: null, home_assistant_ca: null }} />
        <${Toggle} settings=${settings} name="home_assistant_birdnet" label=${t("Also send BirdNET-Go's topic")} hint=${t("For automations that listen to the topic birdnet.")} />`
      : html`
        <${Field} label=${t("Does it have an MQTT broker?")} options=${ways} value=${way} onChange=${({ target }) => setWay(target.value)} />
        ${way === "owners" ? html`<${OwnersBroker} settings=${settings} />` : html`<${StationsBroker} of=${settings.data.own_broker} />`}`}
      <${Toggle} settings=${settings} name="home_assistant" label=${t("Appear as a device")} />
      <${ChosenSpecies} settings=${settings} name="present_species" label=${t("Sensor for a species")} hint=${t("It is on until five minutes after a visit.")} />
    </section>`;
}
