import { api } from "../lib/api.js";
import { useApi } from "../lib/data.js";
import { dateOf } from "../lib/format.js";
import { html, useEffect, useRef, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault, Field, useAction } from "../parts/form.js";

/** Selected, ready to be copied: a page without TLS may not write to the clipboard. */
function Fresh({ made }) {
  const place = useRef();
  useEffect(() => {
    const text = place.current.querySelector("textarea");
    text.focus();
    text.select();
  }, [made]);
  return html`
    <div ref=${place}>
      <${Field} tag="textarea" rows="3" readonly value=${made.token} onClick=${({ target }) => target.select()}
        label=${t("The token for {name}", { name: made.name })} hint=${t("Copy it now. It is never shown again.")} />
    </div>`;
}

export function Tokens() {
  const [version, setVersion] = useState(0);
  const [made, setMade] = useState();
  const { data: tokens = [], error } = useApi("tokens", { version });
  const create = useAction(async ({ name }, form) => {
    setMade(await api("tokens", "POST", { name }));
    setVersion((before) => before + 1);
    form.reset();
  });
  const revoke = useAction(async ({ id, name }) => {
    if (!confirm(t("Revoke {name}? Whatever uses it stops working.", { name }))) return;
    await api(`tokens/${id}`, "DELETE").finally(() => setVersion((before) => before + 1));
  });
  return html`
    <section class="card stack">
      <h2>${t("Read-only tokens")}</h2>
      <p class="quiet">${t("A token lets a program read visits, clips, photos, health and metrics. It cannot change anything, or see the settings, the location or live views.")}</p>
      ${tokens.map((token) => html`
        <div class="row" key=${token.id}>
          <p class="grows"><b>${token.name}</b><br /><span class="quiet">${token.id}…, ${dateOf(token.created)}</span></p>
          <button aria-label=${t("Revoke {name}", { name: token.name })} onClick=${() => revoke.run(token)}>${t("Revoke")}</button>
        </div>`)}
      ${tokens.some(({ id }) => id === made?.id) && html`<${Fresh} made=${made} />`}
      <form class="row wrap" onSubmit=${create.submit}>
        <${Field} label=${t("Who will use it")} name="name" required maxlength="64" autocomplete="off" placeholder="Prometheus" fault=${create.faultAt("name")} />
        <button>${t("Make a token")}</button>
      </form>
      <${Fault} of=${create} fields=${["name"]} /><${Fault} of=${revoke} /><${Fault} of=${{ error }} />
    </section>`;
}
