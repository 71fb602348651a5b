// What Home Assistant, alerts and BirdWeather have in common.
import { api } from "../lib/api.js";
import { number } from "../lib/format.js";
import { HealthContext, station } from "../lib/station.js";
import { html, useContext, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, SpeciesField, Switch, useAction } from "../parts/form.js";
import { scientificName } from "./rules.js";
import { Fixed, useSaving } from "./saving.js";

export const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: false };
export const isFixed = (settings, name) => settings.data.fixed.includes(name);

/** One that is set up: how it fares, a test, and the change that `without` makes to remove it. */
export function Destination({ settings, name, shown = name, without }) {
  const relay = useContext(HealthContext)?.stages.find((stage) => stage.name === "relay");
  const { fault, waiting } = relay?.details.destinations?.find((each) => each.name === name) ?? {};
  const [trial, setTrial] = useState(null);
  const test = useAction(async () => {
    setTrial(null);
    setTrial(await api("connections/test", "POST", { destination: name }));
  });
  const remove = useSaving(settings, () => without);
  const names = Object.keys(without);
  const cause = trial ? trial.cause : fault;
  return html`
    <div class="source stack">
      <div class="row wrap">
        <p class="grows"><b>${shown}</b> ${waiting > 0 && html`<span class="quiet">${t("Waiting: {n}", { n: number(waiting) })}</span>`}</p>
        <button aria-label=${t("Test {name}", { name })} onClick=${test.run}>${t("Test")}</button>
        ${!isFixed(settings, names[0]) && html`
          <button aria-label=${t("Remove {name}", { name })} onClick=${() => confirm(t("Remove {name}, with all that waits for it?", { name })) && remove.run()}>${t("Remove")}</button>`}
      </div>
      <div role="status">
        ${test.busy ? html`<p class="quiet">${t("Trying…")}</p>` : cause ? html`<p class="error">${t("It does not work: {cause}.", { cause })}</p>` : trial && html`<p>${t("It works.")}</p>`}
      </div>
      <${Fixed} settings=${settings} names=${names} /><${Fault} of=${test} /><${Fault} of=${remove} />
    </div>`;
}

export function Toggle({ settings, name, ...texts }) {
  const save = useSaving(settings, (checked) => ({ [name]: checked }));
  return html`
    <${Switch} name=${name} ...${texts} checked=${save.busy ? undefined : settings.data[name]} disabled=${isFixed(settings, name)}
      onChange=${({ target }) => save.run(target.checked)} />
    <${Fault} of=${save} />`;
}

export function ChosenSpecies({ settings, name, label, hint }) {
  const chosen = settings.data[name];
  const add = useSaving(settings, async ({ species }) => ({ [name]: [...chosen, await scientificName(species)] }), (_, form) => form.reset());
  const remove = useSaving(settings, (gone) => ({ [name]: chosen.filter((each) => each !== gone) }));
  const fixed = isFixed(settings, name);
  return html`
    ${!fixed && html`
      <form class="row" onSubmit=${add.submit}>
        <${SpeciesField} label=${label} hint=${hint} name="species" required fault=${add.faultAt(name)} />
        <button>${t("Add")}</button>
      </form>`}
    ${chosen.map((species) => [species, { name: settings.data.common_names[species] }]).map(([species, named]) => html`
      <div class="row" key=${species}>
        <p class="grows"><b>${named.name}</b></p>
        ${!fixed && html`<button aria-label=${t("Remove {name}", named)} onClick=${() => remove.run(species)}>${t("Remove")}</button>`}
      </div>`)}
    <${Fixed} settings=${settings} names=${[name]} /><${Fault} of=${add} fields=${[name]} /><${Fault} of=${remove} />`;
}

export const NeedsLocation = () => !station.location && html`
  <p class="notice">${t("Nothing is sent until the station knows its location.")} <a href="#/settings">${t("Settings")}</a></p>`;
