// Preact with tagged templates. Whatever is put into one stays text.
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export { createContext, render } from "../vendor/preact.js";
export { useContext, useEffect, useId, useMemo, useRef, useState } from "../vendor/hooks.js";
export const html = htm.bind(h);
