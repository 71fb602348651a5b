import { api, withQuery } from "../lib/api.js";
import { errorInWords } from "../lib/faults.js";
import { dayName } from "../lib/format.js";
import { html, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Field, useAction } from "./form.js";
import { Icon } from "./icon.js";

const BLUR_KILOMETRES = [1, 10, 100];

function refusalInWords(error) {
  const { type, ctx = {} } = error.faults?.[0] ?? {};
  const day = (date) => dayName(date, { dateStyle: "long" });
  if (type === "too_much_for_ebird") return t("eBird takes at most 1 MB in a file. Export up to {last} first, and then from {next}.", { last: day(ctx.last), next: day(ctx.next) });
  return {
    nothing_reviewed: t("None of these visits is a bird species that you confirmed. Confirm some under Review."),
    too_many_clips: t("One file takes at most {most} clips. Choose fewer days or a species.", ctx),
    no_clips: t("None of these visits has a clip."),
    empty_span: t("The span ends before it begins."),
  }[type] ?? errorInWords(error);
}

/** Downloads what a search finds. The browser streams the file, so it is asked for by a link. */
export function Export({ search: { status = "confirmed", ...selection } }) {
  const [choice, setChoice] = useState({ format: "csv", blur: "" });
  const [tried, setTried] = useState(null);
  const query = withQuery("", { ...selection, ...choice, bom: choice.format === "csv" || null });
  const download = useAction(async () => {
    setTried(query);
    await api(`export/check${query}`);
    Object.assign(document.createElement("a"), { href: `/api/v1/export${query}`, download: "" }).click();
  });
  const formats = {
    csv: [t("Spreadsheet (CSV)"), t("A row for each visit.")],
    ebird: ["eBird", t("Only bird species that you confirmed, as a checklist for each day.")],
    dwc: ["Darwin Core", t("For GBIF and the like. Your own classes are left out.")],
    raven: [t("Raven table"), t("A selection for each visit, without the sound.")],
    clips: [t("Clips as WAV (ZIP)"), t("Each visit's best clip, with a Raven table of them.")],
    jsonl: ["JSON Lines", t("Every field of each visit, for programs.")],
  };
  const places = [["", t("Exact")], ...BLUR_KILOMETRES.map((km) => [km, t("Blurred to about {km} km", { km })])];
  return html`
    <details class="export">
      <summary>${t("Export these visits")}</summary>
      <form class="card" onInput=${({ target }) => setChoice({ ...choice, [target.name]: target.value })} onSubmit=${download.submit}>
        <${Field} label=${t("File format")} name="format" options=${Object.entries(formats).map(([name, [label]]) => [name, label])} hint=${formats[choice.format][1]} />
        <${Field} label=${t("Location in the file")} name="blur" options=${places} hint=${choice.blur && t("Notes and the station's name are left out too.")} />
        <button class="primary" disabled=${![status].flat().includes("confirmed")}><${Icon} name="download" />${t("Download")}</button>
        ${status !== "confirmed" && html`<p class="quiet">${t("Only visits that count are exported, and no doubtful or rejected ones.")}</p>`}
        <p class="error" role="alert">${tried === query && download.error && refusalInWords(download.error)}</p>
      </form>
    </details>`;
}
