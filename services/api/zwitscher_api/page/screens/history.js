import { usePages, useSettled } from "../lib/data.js";
import { link, replaceAddress } from "../lib/route.js";
import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Export } from "../parts/export.js";
import { Field } from "../parts/form.js";
import { Empty, HistoryHeading } from "../parts/states.js";
import { PagedVisits } from "../parts/visit.js";

const TYPING_MS = 200;
const KINDS = {
  starred: { starred: true, status: ["confirmed", "retracted"] },
  clip: { has_clip: true },
  photo: { has_photo: true },
  confirmed: { verdict: "confirmed" },
  rejected: { verdict: "rejected", status: "retracted" },
  doubtful: { status: "retracted" },
};

/** While a year is typed, the field says 0002, 0020 and 0202. */
const whole = (day) => (day >= "1970" && day < "2200" ? day : "");

export default function History({ query }) {
  const { q = "", species, modality = "", from_day = "", to_day = "", kind = "" } = query;
  const search = { q: useSettled(q.trim(), TYPING_MS), species, modality, from_day: whole(from_day), to_day: whole(to_day), ...KINDS[kind] };
  const pages = usePages("observations", search);
  const show = ({ target }) => replaceAddress(link("history", "", { ...query, [target.name]: target.value }));
  const filtered = Object.values(query).some(Boolean);
  const senses = [["", t("Any")], ["heard", t("Only heard")], ["seen", t("Only seen")], ["heard_and_seen", t("Heard and seen")]];
  const kinds = [
    ["", t("All that count")], ["starred", t("Starred")], ["clip", t("With a clip")], ["photo", t("With a photo")],
    ["confirmed", t("Confirmed by you")], ["rejected", t("Rejected")], ["doubtful", t("Doubtful or rejected")],
  ];
  return html`
    <${HistoryHeading} current="history" />
    <form class="card filters" role="search" onInput=${show} onSubmit=${(event) => event.preventDefault()}>
      <${Field} label=${t("Search by name")} name="q" type="search" value=${q} maxlength="100" />
      <${Field} label=${t("From")} name="from_day" type="date" max="2199-12-31" value=${from_day} />
      <${Field} label=${t("To")} name="to_day" type="date" max="2199-12-31" value=${to_day} />
      <${Field} label=${t("Noticed how")} name="modality" options=${senses} value=${modality} />
      <${Field} label=${t("Show")} name="kind" options=${kinds} value=${kind} />
    </form>
    <${Export} search=${search} />
    <section class="stack results">
      <div class="row wrap">
        <h2>${species ?? t("Visits")}</h2>
        ${filtered && html`<a href="#/history">${t("Clear the filters")}</a>`}
      </div>
      <${PagedVisits} pages=${pages}>
        ${filtered
          ? html`<${Empty} title=${t("Nothing matches")}>${t("Try a part of a name, or other days.")}<//>`
          : html`<${Empty} title=${t("No bird yet")}>${t("Every confirmed visit will be listed here.")}<//>`}
      <//>
    </section>`;
}
