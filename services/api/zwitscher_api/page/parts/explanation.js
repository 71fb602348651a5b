// Which times and frequencies decided the species, drawn on the spectrogram.
import { useApi } from "../lib/data.js";
import { chance, number } from "../lib/format.js";
import { html, useEffect, useRef } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Awaited } from "./states.js";

const KILOHERTZ_TICKS = [0.5, 1, 2, 4, 8, 12];
const MARK = [255, 176, 32];
const TINTS = [0.1, 0.4];
const MAIN_BANDS = 0.25; // of the weightiest band

/** Where `value` lies along an axis whose `edges` are evenly spaced. */
function along(edges, value) {
  const cell = Math.max(edges.findIndex((edge) => edge >= value) - 1, 0);
  return `${(100 * (cell + (value - edges[cell]) / (edges[cell + 1] - edges[cell]))) / (edges.length - 1)}%`;
}

async function draw(canvas, { spectrogram, marked, weights }) {
  const image = new ImageData(spectrogram[0].length, spectrogram.length);
  spectrogram.toReversed().flat().forEach((loudness, point) => image.data.set([255, 255, 255, loudness], 4 * point));
  const pen = canvas.getContext("2d");
  pen.drawImage(await createImageBitmap(image), 0, 0, canvas.width, canvas.height);

  const [width, height] = [canvas.width / marked[0].length, canvas.height / marked.length];
  marked.forEach((cells, row) => cells.forEach((isMarked, column) => {
    if (!isMarked) return;
    const [left, top] = [column * width, canvas.height - (row + 1) * height];
    pen.fillStyle = `rgba(${MARK}, ${TINTS[0] + (TINTS[1] - TINTS[0]) * weights[row][column]})`;
    pen.fillRect(left, top, width, height);
    if (!cells[column - 1]) pen.rect(left, top, 0, height);
    if (!cells[column + 1]) pen.rect(left + width, top, 0, height);
    if (!marked[row + 1]?.[column]) pen.rect(left, top, width, 0);
    if (!marked[row - 1]?.[column]) pen.rect(left, top + height, width, 0);
  }));
  Object.assign(pen, { strokeStyle: `rgb(${MARK})`, lineWidth: 3, lineJoin: "round" });
  pen.stroke();
}

function inWords({ model, score, score_without, grid, weights }) {
  const byRow = weights.map((cells) => cells.reduce((sum, weight) => sum + weight));
  const rows = byRow.map((weight) => weight > MAIN_BANDS * Math.max(...byRow));
  const values = { model, score: chance(score), without: chance(score_without) };
  if (!rows.includes(true)) return t("{model} gives this clip {score}, and no part of it stands out.", values);
  const [low, high] = [rows.indexOf(true), rows.lastIndexOf(true) + 1].map((edge) => number(grid.hertz[edge] / 1000, 1));
  return t("{model} gives this clip {score}. With the marked part hidden, mainly between {low} and {high} kHz, it gives {without}.", { ...values, low, high });
}

function Drawn({ of }) {
  const canvas = useRef(null);
  useEffect(() => void draw(canvas.current, of), [of]);
  const { seconds, hertz } = of.grid;
  const whole = [...new Set(seconds.map(Math.ceil))].filter((second) => second < seconds.at(-1));
  return html`
    <figure class="explanation">
      <div class="view">
        <canvas ref=${canvas} width="960" height="540" role="img" aria-label=${t("The spectrogram, with the deciding part marked")} />
        <div aria-hidden="true">
          ${KILOHERTZ_TICKS.map((tick) => html`<span class="hertz" style=${{ bottom: along(hertz, 1000 * tick) }}>${number(tick, 1)} kHz</span>`)}
          ${whole.map((second) => html`<span class="second" style=${{ left: along(seconds, second) }}>${second} s</span>`)}
        </div>
      </div>
      <figcaption class="quiet">${inWords(of)}</figcaption>
    </figure>`;
}

export const Explanation = ({ id }) => html`<${Awaited} of=${useApi(`observations/${id}/explanation`)}>${(data) => html`<${Drawn} of=${data} />`}<//>`;
