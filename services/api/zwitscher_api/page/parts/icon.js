import { html } from "../lib/view.js";

const STROKES = {
  now: "M3 18h18M7 18a5 5 0 0 1 10 0M12 6v3M4.5 10.5l2 2M19.5 10.5l-2 2",
  history: "M5 6h14v14H5zM5 10.5h14M9 3.5V7M15 3.5V7",
  review: "M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17M8.5 12.2l2.5 2.5 4.5-5",
  discover: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5l5 5",
  health: "M3 12h4l2.5-6.5 5 13L17 12h4",
  heard: "M4 10v4M8 7v10M12 4v16M16 8v8M20 11v2",
  seen: "M2.5 12C5 7.5 8.5 5.5 12 5.5s7 2 9.5 6.5c-2.5 4.5-6 6.5-9.5 6.5s-7-2-9.5-6.5M12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5",
  play: "M8 5.5v13l11-6.5z",
  stop: "M7 7h10v10H7z",
  yes: "M5 12.5l4.5 4.5L19 7",
  no: "M6 6l12 12M18 6L6 18",
  star: "M12 3.5l2.6 5.6 6 .7-4.5 4.2 1.2 6-5.3-3-5.3 3 1.2-6L3.4 9.8l6-.7z",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 19.5h14",
  delete: "M5 7h14M9.5 7V4.5h5V7M7 7l1 13h8l1-13",
  back: "M14.5 6l-6 6 6 6",
  forward: "M9.5 6l6 6-6 6",
};

export const Icon = ({ name }) => html`<svg class="icon ${name}" viewBox="0 0 24 24" aria-hidden="true"><path d=${STROKES[name]} /></svg>`;
