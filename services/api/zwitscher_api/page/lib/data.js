import { api, follow, withQuery } from "./api.js";
import { useEffect, useRef, useState } from "./view.js";

const RETRY_MS = 3000;
const PASSING = [0, 502, 503, 504]; // statuses worth another try
const PAGE = 30;
const MOST_SHOWN = 600; // a page that stays open for weeks must not grow for ever

/** False while the tab is in the background, when nothing needs to be asked. */
export function useVisible() {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const note = () => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", note);
    return () => document.removeEventListener("visibilitychange", note);
  }, []);
  return visible;
}

/** Asks again `every` so many milliseconds, when `version` changes, and after a lost connection. */
export function useApi(path, { every, version } = {}) {
  const [state, setState] = useState({});
  const resting = !useVisible() && Boolean(every);
  useEffect(() => {
    if (!path || resting) return;
    let wanted = true;
    let timer;
    async function ask() {
      const result = await api(path).then((data) => ({ data }), (error) => ({ error }));
      if (!wanted) return;
      setState((before) => ({ path, data: before.path === path ? before.data : undefined, ...result }));
      const delay = PASSING.includes(result.error?.status) ? RETRY_MS : every;
      if (delay) timer = setTimeout(ask, delay);
    }
    ask();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, every, version, resting]);
  return { ...(state.path === path && state), set: (data) => setState({ path, data }) };
}

/** A list that comes in pages. `change` makes the items anew from the present ones. */
export function usePages(path, filters = {}) {
  const first = useApi(withQuery(path, { ...filters, limit: PAGE }));
  const [kept, setKept] = useState({});
  const from = (state) => (state.of === first.data ? state : { of: first.data, ...first.data });
  const { items, next } = from(kept);
  const change = (changed, others) => setKept((state) => ({ ...from(state), items: changed(from(state).items, from(state).next), ...others }));
  async function more() {
    const page = await api(withQuery(path, { ...filters, limit: PAGE, cursor: next }));
    change((shown) => [...shown, ...page.items.filter(({ id }) => !shown.some((each) => each.id === id))], { next: page.next });
  }
  return { data: items, error: first.error, sequence: first.data?.sequence, more: next && more, change };
}

const newestFirst = (one, other) => Date.parse(other.start) - Date.parse(one.start);

/** The latest visits, kept up to date. `counted` changes whenever a confirmed one has. */
export function useLiveVisits() {
  const status = ["confirmed", "provisional"];
  const pages = usePages("observations", { status });
  const [counted, setCounted] = useState(0);
  const after = useRef(0);
  const visible = useVisible(); // a sleeping phone's connection dies without a word
  useEffect(() => {
    if (pages.sequence === undefined || !visible) return;
    return follow(() => `live?after=${Math.max(after.current, pages.sequence)}`, (visit) => {
      after.current = visit.sequence;
      pages.change((shown, next) => {
        const onALaterPage = next && shown.length > 0 && newestFirst(visit, shown.at(-1)) > 0;
        const arrived = status.includes(visit.status) && !onALaterPage ? [visit] : [];
        return [...shown.filter(({ id }) => id !== visit.id), ...arrived].sort(newestFirst).slice(0, MOST_SHOWN);
      });
      if (visit.was_confirmed) setCounted(visit.sequence);
    });
  }, [pages.sequence, visible]);
  return { ...pages, more: pages.data?.length < MOST_SHOWN && pages.more, counted };
}

/** `value`, once it has stood still for a moment. */
export function useSettled(value, milliseconds) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
