import { api } from "../lib/api.js";
import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, SpeciesField, useAction } from "./form.js";
import { Icon } from "./icon.js";

/** Confirm, reject or rename. `onJudged` gets the observation as it then is. Its child draws more buttons. */
export function Verdict({ of, onJudged, children: more }) {
  const judge = useAction(async ({ verdict = "confirmed", species }, form) => {
    const judged = await api(`observations/${of.id}/review`, "PUT", { verdict, species });
    form?.reset();
    await onJudged(judged);
  });
  const button = (verdict, icon, label, key) => html`
    <button class=${icon} aria-pressed=${of.verdict === verdict} data-key=${key} onClick=${() => judge.run({ verdict })}>
      <${Icon} name=${icon} />${label}
    </button>`;
  return html`
    <div class="verdict stack">
      <div class="row">${button("confirmed", "yes", t("Right"), "ArrowRight")}${button("rejected", "no", t("Wrong"), "ArrowLeft")}${more?.(judge.busy)}</div>
      <form class="row" onSubmit=${judge.submit}>
        <${SpeciesField} label=${t("It is another species")} name="species" required data-key="r" fault=${judge.faultAt("species")} />
        <button>${t("Rename")}</button>
      </form>
      <${Fault} of=${judge} fields=${["species"]} />
    </div>`;
}
