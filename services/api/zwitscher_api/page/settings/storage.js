import { useApi } from "../lib/data.js";
import { bytes, when } from "../lib/format.js";
import { HealthContext } from "../lib/station.js";
import { html, useContext } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, Field } from "../parts/form.js";
import { Fixed, Save, useSaving } from "./saving.js";

export function Retention({ settings }) {
  const { keep_days, fixed } = settings.data;
  const save = useSaving(settings, ({ days }) => ({ keep_days: days ? Number(days) : null }));
  return html`
    <form class="card stack" onSubmit=${save.submit}>
      <h2>${t("Old clips and photos")}</h2>
      <${Field} name="days" type="number" min="1" max="3650" initial=${keep_days} disabled=${fixed.includes("keep_days")} fault=${save.faultAt("keep_days")}
        label=${t("Delete them after so many days")}
        hint=${t("If this is empty, the oldest go only when the disk runs short. Starred, reviewed and imported ones always stay, as do each species' ten best and all observations.")} />
      <${Fixed} settings=${settings} names=${["keep_days"]} />
      <${Fault} of=${save} fields=${["keep_days"]} />
      <${Save} action=${save} />
    </form>`;
}

export function Backup() {
  const { data } = useApi("backups");
  const disk = useContext(HealthContext)?.disk;
  return html`
    <section class="card stack">
      <h2>${t("Backup")}</h2>
      <p>${t("One file holds the whole station: records, clips, photos, settings and passwords. Keep it private, and on another device.")}</p>
      <div class="row">
        <a class="button primary" href="/api/v1/backup" download>${t("Download a backup")}</a>
        ${disk && disk.media_bytes !== null && html`<p class="quiet">${t("About {size}", { size: bytes(disk.media_bytes + disk.database_bytes) })}</p>`}
      </div>
      <p class="quiet">
        ${t("The command zwitscher restore brings it back.")}${" "}
        ${data?.length > 0 && t("The station also backs up its records every day, on its own disk. Latest: {time}", { time: when(data[0].time) })}
      </p>
    </section>`;
}
