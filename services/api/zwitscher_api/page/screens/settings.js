import { api } from "../lib/api.js";
import { useApi } from "../lib/data.js";
import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, Switch, useAction } from "../parts/form.js";
import { Awaited, StationHeading } from "../parts/states.js";
import { Place } from "../settings/place.js";
import { Rules } from "../settings/rules.js";
import { Fixed, useSaving } from "../settings/saving.js";
import { Cameras, Microphones } from "../settings/sources.js";
import { Tokens } from "../settings/tokens.js";
import { Backup, Retention } from "../settings/storage.js";

function Habits({ settings }) {
  const save = useSaving(settings, ({ name, checked }) => ({ [name]: checked }));
  const switches = {
    keep_audio: [t("Keep clips"), t("Without this, no sound at all is stored. Clips in which speech is found never are.")],
    keep_repertoires: [t("Keep repertoires"), t("Each night, the clips of each species are sorted into types of syllable.")],
    learn: [t("Learn from my reviews")],
    rest_at_night: [t("Rest the cameras at night")],
  };
  return html`
    <section class="card stack">
      <h2>${t("Privacy and habits")}</h2>
      ${Object.entries(switches).map(([name, [label, hint]]) => html`
        <${Switch} name=${name} label=${label} hint=${hint} checked=${save.busy ? undefined : settings.data[name]}
          disabled=${settings.data.fixed.includes(name)} onChange=${({ target }) => save.run(target)} />`)}
      <${Fixed} settings=${settings} names=${Object.keys(switches)} />
      <${Fault} of=${save} />
    </section>`;
}

export default function Settings() {
  const settings = useApi("settings");
  const signOut = useAction(async () => {
    await api("session", "DELETE");
    location.replace("/sign-in");
  });
  const sections = (...all) => html`<div class="stack">${all.map((Section) => html`<${Section} settings=${settings} />`)}</div>`;
  return html`
    <${StationHeading} current="settings" />
    <${Awaited} of=${settings}>${() => html`<div class="columns even">${sections(Place, Rules, Habits, Tokens)}${sections(Microphones, Cameras, Retention, Backup)}</div>`}<//>
    <p><button onClick=${signOut.run}>${t("Sign out")}</button></p>
    <${Fault} of=${signOut} />`;
}
