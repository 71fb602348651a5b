import { api, withQuery } from "../lib/api.js";
import { percent } from "../lib/format.js";
import { html, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, Field, SpeciesField } from "../parts/form.js";
import { Fixed, useSaving } from "./saving.js";

/** The settings take scientific and English names, and this may be one in the station's language. */
export async function scientificName(typed) {
  const [first] = await api(withQuery("names", { q: typed.trim(), limit: 1 }));
  const names = first ? [first.common_name, first.english_name, first.scientific_name] : [];
  return names.some((name) => name.toLowerCase() === typed.trim().toLowerCase()) ? first.scientific_name : typed;
}

export function Rules({ settings }) {
  const { species: rules, common_names, fixed } = settings.data;
  const [kind, setKind] = useState("always");
  const name = (scientific) => common_names[scientific] ?? scientific;
  const remove = useSaving(settings, (gone) => ({ species: Object.fromEntries(Object.entries(rules).filter(([each]) => each !== gone)) }));
  const add = useSaving(
    settings,
    async (fields) => {
      const species = await scientificName(fields.species);
      const { allow, threshold } = rules[species] ?? {};
      const rule = kind === "rename" ? { rename: await scientificName(fields.rename) } : kind === "threshold" ? { allow, threshold: fields.threshold / 100 } : { allow: kind, threshold };
      return { species: { ...rules, [species]: rule } };
    },
    (_, form) => {
      form.reset();
      setKind("always");
    },
  );
  const inWords = ({ allow, rename, threshold }) => [
    { always: t("Always allow"), never: t("Never record") }[allow],
    rename && t("Record as {name}", { name: name(rename) }),
    threshold && t("Needs {share}", { share: percent(threshold) }),
  ].filter(Boolean).join(", ");
  const kinds = [["always", t("Always allow")], ["never", t("Never record")], ["rename", t("Record as another")], ["threshold", t("Set its threshold")]];
  const own = add.faultAt("rename") || add.faultAt("threshold");
  return html`
    <section class="card stack">
      <h2>${t("Rules for species")}</h2>
      ${Object.entries(rules).map(([species, rule]) => html`
        <div class="row" key=${species}>
          <p class="grows"><b>${name(species)}</b> <span class="quiet">${inWords(rule)}</span></p>
          ${!fixed.includes("species") && html`<button aria-label=${t("Remove {name}", { name: name(species) })} onClick=${() => remove.run(species)}>${t("Remove")}</button>`}
        </div>`)}
      <${Fixed} settings=${settings} names=${["species"]} />
      ${!fixed.includes("species") && html`
        <form class="row wrap" onSubmit=${add.submit}>
          <${SpeciesField} label=${t("Name of the species")} name="species" required fault=${!own && add.faultAt("species")} />
          <${Field} label=${t("Rule")} options=${kinds} value=${kind} onChange=${({ target }) => setKind(target.value)} />
          ${kind === "rename" && html`<${SpeciesField} label=${t("Record it as")} name="rename" required fault=${add.faultAt("rename")} />`}
          ${kind === "threshold" && html`<${Field} label=${t("Confidence in per cent")} name="threshold" type="number" min="10" max="100" initial="90" required fault=${add.faultAt("threshold")} />`}
          <button>${t("Add the rule")}</button>
        </form>`}
      <${Fault} of=${add} fields=${["species"]} /><${Fault} of=${remove} />
    </section>`;
}
