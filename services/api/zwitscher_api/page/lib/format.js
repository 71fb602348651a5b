// Times are the station's, wherever the browser is. A day is a text such as 2027-05-04.
import { locale, t } from "./words.js";

let timeZone = "UTC";
const formats = new Map();

export const setTimeZone = (name) => (timeZone = name ?? "UTC");

/** Making a format takes far longer than using one. */
function formatted(moment, options, language = locale) {
  const key = JSON.stringify([language, timeZone, options]);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(language, { timeZone, ...options }));
  return formats.get(key).format(new Date(moment));
}

export const dayOf = (moment) => formatted(moment, { dateStyle: "short" }, "sv"); // Swedish writes it so
export const today = () => dayOf(Date.now());
export const dayAfter = (day, days) => new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);
export const dayName = (day, options = { dateStyle: "full" }) => formatted(day, { ...options, timeZone: "UTC" });
export const dateOf = (moment) => formatted(moment, { day: "numeric", month: "short", year: "numeric" });
export const clock = (moment, timeStyle = "short") => formatted(moment, { timeStyle });

/** As short as it can be without doubt. */
export function when(moment) {
  if (dayOf(moment) === today()) return clock(moment);
  const thisYear = dayOf(moment).slice(0, 4) === today().slice(0, 4);
  return `${thisYear ? formatted(moment, { day: "numeric", month: "short" }) : dateOf(moment)}, ${clock(moment)}`;
}

export const number = (value, digits = 0) => value.toLocaleString(locale, { maximumFractionDigits: digits });
/** Rounded down, so that no chance reads as certainty. */
export const chance = (share) => percent(Math.min(Math.floor(100 * share + 1e-9), 99) / 100);
export const percent = (share) => share.toLocaleString(locale, { style: "percent" });
export const bytes = (count) => (count >= 1e9 ? `${number(count / 1e9, 1)} GB` : `${number(count / 1e6, 1)} MB`);

export function duration(seconds) {
  if (seconds < 90) return t("{n} s", { n: number(seconds, seconds < 1 ? 2 : 0) });
  if (seconds < 90 * 60) return t("{n} min", { n: number(seconds / 60) });
  return t("{n} h", { n: number(seconds / 3600, seconds < 36_000 ? 1 : 0) });
}

export const lengthOf = ({ start, end }) => duration(Math.max((Date.parse(end) - Date.parse(start)) / 1000, 1));
