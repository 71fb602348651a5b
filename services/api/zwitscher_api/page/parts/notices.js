import { api } from "../lib/api.js";
import { problemInWords } from "../lib/faults.js";
import { HealthContext } from "../lib/station.js";
import { html, useContext } from "../lib/view.js";
import { t } from "../lib/words.js";
import { useAction } from "./form.js";

function standInInWords({ model, species, reason }) {
  const why = reason === "loading" ? t("BirdNET is still being fetched.") : t("BirdNET is not available.");
  return `${why} ${t("The small model {model} is standing in, and knows {species} European species. BirdNET will score its clips again.", { model, species })}`;
}

function Problem({ of }) {
  const [what, fix] = problemInWords(of);
  const dismiss = useAction(() => api("backups/notice", "DELETE"));
  const button = of.code === "database_mended" && html`<button class="link" onClick=${dismiss.run}>${t("Dismiss")}</button>`;
  return !dismiss.done && html`<p class="notice bad"><b>${what}</b> ${fix} ${button}</p>`;
}

/** What is wrong with the station, and what to do. */
export function Notices() {
  const health = useContext(HealthContext);
  const problems = health?.stages.flatMap((stage) => stage.problems) ?? [];
  return html`
    <div class="notices" role="status">
      ${health?.stand_in && html`<p class="notice">${standInInWords(health.stand_in)}</p>`}
      ${problems.map((each) => html`<${Problem} key=${each.what} of=${each} />`)}
    </div>`;
}
