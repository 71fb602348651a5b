// The live views. Each is connected only while it is open and its tab is in front.
import { follow } from "../lib/api.js";
import { useVisible } from "../lib/data.js";
import { chance } from "../lib/format.js";
import { nameOf } from "../lib/reasons.js";
import { html, useEffect, useRef, useState } from "../lib/view.js";
import { t } from "../lib/words.js";

const TOO_MANY_VIEWERS = 1013;
const COLUMNS = 600;
const REMEMBERED = 200; // columns, for a band's usual level
// Of a column's bytes: how far above a band's usual level the ink begins, and is full.
const INK = [14, 70];

/** `receive` gets the canvas and each message. Returns the canvas's ref and what to say meanwhile. */
function useView(path, receive) {
  const canvas = useRef(null);
  const [waiting, setWaiting] = useState(t("Connecting"));
  const visible = useVisible();
  useEffect(() => {
    if (!visible) return;
    const onMessage = (message) => {
      if (!canvas.current) return; // it has just been closed
      if (message instanceof ArrayBuffer) setWaiting("");
      receive(canvas.current, message);
    };
    return follow(() => path, onMessage, (code) => setWaiting(code === TOO_MANY_VIEWERS ? t("Too many are watching.") : t("No connection")));
  }, [path, visible]);
  return [canvas, waiting];
}

export function LiveSound({ name }) {
  const usual = useRef({ levels: [], columns: 0 });
  const [canvas, waiting] = useView(`sources/${name}/spectrogram`, (target, message) => {
    if (message.bands) return void (target.height = message.bands);
    const [bytes, bands] = [new Uint8Array(message, 4), target.height];
    const count = bytes.length / bands;
    if (!count) return;
    const image = new ImageData(count, bands);
    bytes.forEach((level, at) => {
      const band = at % bands;
      const { levels } = usual.current;
      if (band === 0) usual.current.columns++;
      const floor = (levels[band] = (levels[band] ?? 0) + (level - (levels[band] ?? 0)) / Math.min(usual.current.columns, REMEMBERED));
      image.data.set([255, 255, 255, (255 * (level - floor - INK[0])) / (INK[1] - INK[0])], 4 * ((bands - 1 - band) * count + Math.floor(at / bands)));
    });
    const pen = target.getContext("2d");
    pen.globalCompositeOperation = "copy";
    pen.drawImage(target, -count, 0);
    pen.putImageData(image, COLUMNS - count, 0);
  });
  return html`
    <figure class="view sound">
      <canvas ref=${canvas} width=${COLUMNS} role="img" aria-label=${t("Live spectrogram of {name}", { name })} />
      <figcaption role="status">${waiting}</figcaption>
    </figure>`;
}

/** Each is [left, top, right, bottom] from 0 to 1, with a label. */
export const Boxes = ({ of }) => of.map(([[left, top, right, bottom], label]) => html`
  <span class="box" style=${{ inset: [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ") }}><b>${label}</b></span>`);

export async function drawPicture(canvas, file, options) {
  const picture = await createImageBitmap(file, options);
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
}

export function LiveCamera({ name }) {
  const [boxes, setBoxes] = useState([]);
  const [canvas, waiting] = useView(`cameras/${name}/live`, (target, message) =>
    message.boxes ? setBoxes(message.boxes) : drawPicture(target, new Blob([message])));
  const label = (each) => (each.scientific_name ? `${nameOf(each)} ${chance(each.confidence)}` : t("Bird"));
  return html`
    <figure class="view">
      <canvas ref=${canvas} width="640" height="360" role="img" aria-label=${t("Live picture of {name}", { name })} />
      <${Boxes} of=${boxes.map((each) => [each.box, label(each)])} />
      <figcaption role="status">${waiting}</figcaption>
    </figure>`;
}
