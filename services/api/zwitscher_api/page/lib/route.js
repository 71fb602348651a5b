// An address is #/screen/subject?filters.
import { withQuery } from "./api.js";
import { useEffect, useState } from "./view.js";

function current() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, subject = ""] = path.split("/");
  const decoded = new URLSearchParams(`subject=${subject}`).get("subject"); // never throws
  return { name: name || "now", subject: decoded, query: Object.fromEntries(new URLSearchParams(search)) };
}

export function useRoute() {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const note = () => setRoute(current());
    addEventListener("hashchange", note);
    note(); // it may have changed since the first drawing
    return () => removeEventListener("hashchange", note);
  }, []);
  return route;
}

/** At once. The browser's own event comes later, and a field redrawn meanwhile would lose a letter. */
export function replaceAddress(address) {
  history.replaceState(null, "", address);
  dispatchEvent(new Event("hashchange"));
}

export const link = (name, subject = "", query = {}) => withQuery(`#/${name}${subject && "/"}${encodeURIComponent(subject)}`, query);
