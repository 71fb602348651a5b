// A camera's live picture, on which zones and masks are drawn corner by corner.
import { html, useEffect, useRef, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Fault } from "../parts/form.js";
import { LiveCamera } from "../parts/live.js";
import { Fixed, useSaving } from "./saving.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.025;

const inside = (share) => Math.round(1000 * Math.min(Math.max(share, 0), 1)) / 1000;
const points = (corners) => corners.map((corner) => corner.join()).join(" ");

function Drawing({ view, draft, onCorner }) {
  const [cursor, setCursor] = useState([0.5, 0.5]);
  const board = useRef(null);
  useEffect(() => board.current?.focus(), [Boolean(draft)]);
  function click({ clientX, clientY, currentTarget, detail }) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    onCorner(detail === 0 ? cursor : [inside((clientX - left) / width), inside((clientY - top) / height)]); // 0: by a key
  }
  function move(event) {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    setCursor(cursor.map((share, axis) => inside(share + STEP * STEPS[event.key][axis])));
  }
  const dot = ([x, y], kind) => html`<i class=${kind} style=${{ left: `${100 * x}%`, top: `${100 * y}%` }} />`;
  return html`
    <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
      ${["zones", "masks"].map((kind) => view[kind].map((corners) => html`<polygon class=${kind} points=${points(corners)} />`))}
      ${draft && html`<polygon class=${draft.kind} points=${points(draft.corners)} />`}
    </svg>
    ${draft && html`
      <button class="board" ref=${board} aria-label=${t("Add a corner. The arrow keys move it.")} onClick=${click} onKeyDown=${move}>
        ${draft.corners.map((corner) => dot(corner, "corner"))}${dot(cursor, "cursor")}
      </button>`}`;
}

export function Zones({ settings, name }) {
  const [draft, setDraft] = useState(null);
  const { views, fixed } = settings.data;
  const view = views[name] ?? { zones: [], masks: [] };
  const save = useSaving(settings, (changes) => ({ views: { ...views, [name]: { ...view, ...changes } } }), () => setDraft(null));
  const begin = (kind, label) => html`<button onClick=${() => setDraft({ kind, corners: [] })}>${label}</button>`;
  const remove = (kind, label) => view[kind].length > 0 && html`<button onClick=${() => save.run({ [kind]: view[kind].slice(0, -1) })}>${label}</button>`;
  return html`
    <div class="zoning">
      <${LiveCamera} name=${name} />
      <${Drawing} view=${view} draft=${draft} onCorner=${(corner) => setDraft({ ...draft, corners: [...draft.corners, corner] })} />
    </div>
    <p class="quiet" role="status">
      ${draft ? t("Tap the picture for each corner, at least three. So far: {n}", { n: draft.corners.length }) : t("If there are zones, only birds in them count. What is in a mask never counts.")}
    </p>
    ${!fixed.includes("views") && html`
      <div class="row wrap">
        ${draft
          ? html`
            <button class="primary" disabled=${draft.corners.length < 3} onClick=${() => save.run({ [draft.kind]: [...view[draft.kind], draft.corners] })}>${t("Finish")}</button>
            <button onClick=${() => setDraft(null)}>${t("Cancel")}</button>`
          : [begin("zones", t("Draw a zone")), begin("masks", t("Draw a mask")), remove("zones", t("Remove the last zone")), remove("masks", t("Remove the last mask"))]}
      </div>`}
    <${Fixed} settings=${settings} names=${["views"]} />
    <${Fault} of=${save} />`;
}
