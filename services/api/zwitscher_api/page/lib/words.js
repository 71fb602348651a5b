// The page is written in English, and `german.js` has each sentence's translation.
let translations = {};
export let locale = "en-GB";

export async function speak(language) {
  const german = language.startsWith("de");
  translations = german ? (await import("./german.js")).default : {};
  locale = german ? "de" : navigator.language.startsWith("en") ? navigator.language : "en-GB";
  document.documentElement.lang = german ? "de" : "en";
}

/** Fills each {name} in from `values`. */
export function t(english, values = {}) {
  return (translations[english] ?? english).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export const tn = (count, one, many) => t(count === 1 ? one : many, { n: count.toLocaleString(locale) });
