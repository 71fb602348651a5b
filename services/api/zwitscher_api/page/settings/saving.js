import { api } from "../lib/api.js";
import { stationChanged } from "../lib/station.js";
import { html } from "../lib/view.js";
import { t } from "../lib/words.js";
import { useAction } from "../parts/form.js";

/** An action that saves the settings which `changes` makes of its arguments. Fixed ones stay. */
export function useSaving(settings, changes, onSaved) {
  return useAction(async (...given) => {
    const wanted = Object.entries(await changes(...given)).filter(([name]) => !settings.data.fixed.includes(name));
    settings.set(await api(settings.path, "PATCH", Object.fromEntries(wanted)));
    stationChanged();
    onSaved?.(...given);
  });
}

export const Fixed = ({ settings, names }) => names.some((name) => settings.data.fixed.includes(name)) && html`
  <p class="quiet">${t("An option or a variable sets this, so it cannot be changed here.")}</p>`;

export const Save = ({ action, label }) => html`
  <div class="row"><button class="primary">${label ?? t("Save")}</button><p class="quiet" role="status">${action.done && t("Saved")}</p></div>`;
