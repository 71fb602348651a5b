import { api } from "./lib/api.js";
import { html, render, useEffect } from "./lib/view.js";
import { speak, t } from "./lib/words.js";
import { Fault, Field, useAction } from "./parts/form.js";

// After the # is the screen that was asked for, or the demo's throwaway password.
const screen = location.hash.startsWith("#/") ? location.hash : "";
const given = screen ? "" : decodeURIComponent(location.hash.slice(1));

function SignIn() {
  const signIn = useAction(async ({ password }) => {
    await api("session", "POST", { password });
    location.replace(`/${screen}`);
  });
  useEffect(() => void (given && signIn.run({ password: given })), []);
  return html`
    <main class="door">
      <form class="card stack" method="post" onSubmit=${signIn.submit}>
        <img src="/page/icon.svg" alt="" width="56" height="56" />
        <h1>Zwitscher</h1>
        <${Field} label=${t("Password")} name="password" type="password" autocomplete="current-password" required autofocus />
        <${Fault} of=${signIn} />
        <button class="primary">${t("Sign in")}</button>
        <p class="quiet">${t("It was shown at the station's first start. This command shows it again:")} <code>zwitscher password</code></p>
      </form>
    </main>`;
}

await speak(navigator.language);
render(html`<${SignIn} />`, document.body);
