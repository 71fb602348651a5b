import { withQuery } from "../lib/api.js";
import { useApi, useSettled } from "../lib/data.js";
import { errorInWords, faultInWords } from "../lib/faults.js";
import { html, useId, useRef, useState } from "../lib/view.js";

const TYPING_MS = 150;

/** Runs `work` one at a time, and keeps what went wrong. `submit` gives it a form's fields. */
export function useAction(work) {
  const [state, setState] = useState({});
  const busy = useRef(false);
  async function run(...given) {
    if (busy.current) return;
    busy.current = true;
    setState({ busy: true });
    try {
      await work(...given);
      setState({ done: true });
    } catch (error) {
      setState({ error });
    }
    busy.current = false;
  }
  function submit(event) {
    event.preventDefault();
    run(Object.fromEntries(new FormData(event.target)), event.target);
  }
  /** The fault of the value at this place in the request. */
  function faultAt(name) {
    const fault = state.error?.faults?.find(({ loc }) => loc.includes(name));
    return fault && faultInWords(fault);
  }
  return { ...state, run, submit, faultAt };
}

/** An action's error, unless one of `fields` shows it already. */
export function Fault({ of: action, fields = [] }) {
  const shown = action.error && !fields.some(action.faultAt);
  return html`<p class="error" role="alert">${shown && errorInWords(action.error)}</p>`;
}

/** A labelled input, or with `options` a choice of [value, label]. The browser keeps what is typed. */
export function Field({ label, hint, fault, options, initial, children, tag: Tag = "input", ...attributes }) {
  const id = useId();
  const shared = { id, "aria-invalid": Boolean(fault), "aria-describedby": `${id}-about`, ...attributes };
  const option = ([value, text]) => html`<option key=${value} value=${value} defaultSelected=${value === initial}>${text}</option>`;
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      ${options ? html`<select ...${shared}>${options.map(option)}</select>` : html`<${Tag} defaultValue=${initial ?? ""} ...${shared} />`}
      ${children}
      <div id="${id}-about"><p class="error" role="alert">${fault}</p>${hint && html`<p class="quiet">${hint}</p>`}</div>
    </div>`;
}

export const Switch = ({ label, hint, ...attributes }) => html`
  <label class="switch">
    <input type="checkbox" ...${attributes} />
    <span>${label}${hint && html`<small class="quiet">${hint}</small>`}</span>
  </label>`;

/** Suggests names while they are typed. */
export function SpeciesField(attributes) {
  const [typed, setTyped] = useState("");
  const q = useSettled(typed.trim(), TYPING_MS);
  const { data = [] } = useApi(q.length > 1 && withQuery("names", { q, limit: 8 }));
  const list = useId();
  return html`
    <${Field} list=${list} autocomplete="off" maxlength="100" onInput=${({ target }) => setTyped(target.value)} ...${attributes}>
      <datalist id=${list}>${data.map((each) => html`<option value=${each.common_name}>${each.scientific_name}</option>`)}</datalist>
    <//>`;
}
