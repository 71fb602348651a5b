import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, Field } from "../parts/form.js";
import { ChosenSpecies, Destination, isFixed, NeedsLocation, Toggle, VERBATIM } from "./destination.js";
import { Fixed, Save, useSaving } from "./saving.js";

const TIMING = ["alert_summary_at", "alert_silence_minutes", "alerts_per_hour", "quiet_hours", "page_url"];

function Timing({ settings }) {
  const save = useSaving(settings, ({ quiet_from, quiet_until, ...fields }) => ({
    ...Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, value.trim() || null])),
    quiet_hours: quiet_from || quiet_until ? `${quiet_from}-${quiet_until}` : null,
  }));
  const of = (name) => ({ name, initial: settings.data[name], disabled: isFixed(settings, name), fault: save.faultAt(name) });
  const [from, until] = settings.data.quiet_hours?.split("-") ?? [];
  return html`
    <form class="stack" onSubmit=${save.submit}>
      <div class="row wrap">
        <${Field} label=${t("Daily summary at")} type="time" hint=${t("Leave it empty for none.")} ...${of("alert_summary_at")} />
        <${Field} label=${t("Minutes without a source")} type="number" min="0" max="1440" step="any" required hint=${t("Then you are told. 0 is never.")} ...${of("alert_silence_minutes")} />
      </div>
      <div class="row wrap">
        <${Field} label=${t("Quiet from")} type="time" hint=${t("Alerts wait meanwhile.")} ...${of("quiet_hours")} name="quiet_from" initial=${from} />
        <${Field} label=${t("Quiet until")} type="time" disabled=${isFixed(settings, "quiet_hours")} name="quiet_until" initial=${until} />
      </div>
      <${Field} label=${t("Most alerts in an hour")} type="number" min="1" max="1000" required hint=${t("Further ones wait.")} ...${of("alerts_per_hour")} />
      <${Field} label=${t("Address of this page, for links")} placeholder=${location.origin} ...${VERBATIM} ...${of("page_url")} />
      <${Fixed} settings=${settings} names=${TIMING} />
      <${Save} action=${save} />
      <${Fault} of=${save} fields=${TIMING} />
    </form>`;
}

export function Alerts({ settings }) {
  const addresses = settings.data.alert_urls;
  const add = useSaving(settings, ({ address }) => ({ alert_urls: [...addresses, address] }), (_, form) => form.reset());
  return html`
    <section class="card stack">
      <h2>${t("Alerts")}</h2>
      ${addresses.map((name) => html`<${Destination} key=${name} settings=${settings} name=${name} without=${{ alert_urls: addresses.filter((each) => each !== name) }} />`)}
      ${!isFixed(settings, "alert_urls") && html`
        <form class="row" onSubmit=${add.submit}>
          <${Field} label=${t("Address for alerts")} name="address" required placeholder="ntfys://ntfy.sh/your-topic" ...${VERBATIM} fault=${add.faultAt("alert_urls")} />
          <button>${t("Add")}</button>
        </form>
        <p class="quiet">
          ${t("The quickest way: install the app ntfy, subscribe to a topic that nobody can guess, and enter it as in the example. Telegram, Signal, e-mail and many more work too.")}${" "}
          <a href="https://github.com/caronc/apprise" target="_blank" rel="noreferrer">${t("Their addresses")}</a>
        </p>
        <${Fault} of=${add} fields=${["alert_urls"]} />`}
      <${NeedsLocation} />
      <${Toggle} settings=${settings} name="alert_first_ever" label=${t("When a species comes for the first time")} />
      <${Toggle} settings=${settings} name="alert_first_of_year" label=${t("When it comes for the first time in a year")} />
      <${ChosenSpecies} settings=${settings} name="alert_species" label=${t("When this species comes")} hint=${t("At most once an hour.")} />
      <${Timing} settings=${settings} />
    </section>`;
}
