export async function api(path, method = "GET", body = undefined) {
  const response = await fetch(`/api/v1/${path}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 401 && path !== "session") location.replace("/sign-in");
  const { detail } = await response.json();
  throw new Error(Array.isArray(detail) ? `${detail[0].loc.at(-1)}: ${detail[0].msg}` : detail);
}

/** Rounded down, so that no score reads as certainty. */
export const percent = (share) => `${Math.floor(100 * share + 1e-9)}%`;

export const count = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;

export function timeOf(start) {
  const today = start.toDateString() === new Date().toDateString();
  const day = today ? {} : { day: "numeric", month: "short" };
  return start.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit" });
}

/** Runs `action` with the form's fields, and shows in the form what went wrong. */
export function onSubmit(form, action) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const error = form.querySelector(".error");
    error.textContent = "";
    await action(new FormData(form)).catch((failure) => (error.textContent = failure.message));
  });
}

/** A copy of a template whose `data-text` elements hold `texts`, as text and never as markup. */
export function fromTemplate(id, texts = {}) {
  return fill(document.getElementById(id).content.firstElementChild.cloneNode(true), texts);
}

export function fill(element, texts) {
  for (const [name, text] of Object.entries(texts)) {
    element.querySelector(`[data-text="${name}"]`).textContent = text;
  }
  return element;
}
