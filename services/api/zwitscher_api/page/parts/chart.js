import { number } from "../lib/format.js";
import { html, useEffect, useRef } from "../lib/view.js";
import { locale, t } from "../lib/words.js";
import uPlot from "../vendor/uplot.js";

const HEIGHT = 200;
const WHOLE_STEPS = [1, 10, 1e2, 1e3, 1e4, 1e5].flatMap((size) => [size, 2 * size, 5 * size]);

/** Visits as bars, in front of the hours listened and watched. `ticks` has the labels of some of the `points`. */
export function Chart({ points, ticks, name, summary }) {
  const frame = useRef(null);
  useEffect(() => {
    const colour = (variable) => () => getComputedStyle(frame.current).getPropertyValue(variable);
    const axis = { stroke: colour("--quiet"), font: "12px system-ui", ticks: { show: false }, grid: { show: false } };
    const fromZero = { range: (_, least, most) => [0, 1.05 * most || 1] };
    const shown = (_, value) => (value === null ? "" : number(value));
    const bars = (label, fill, size) => ({ label, value: shown, fill: colour(fill), width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [size] }) });
    const efforts = [["listened", t("Hours listened"), "--effort"], ["watched", t("Hours watched"), "--dusk"]].filter(([key]) => points.some((each) => each[key]));
    const plot = new uPlot(
      {
        width: frame.current.clientWidth,
        height: HEIGHT,
        cursor: { y: false, drag: { x: false }, points: { show: false } },
        scales: { x: { time: false, range: [-0.5, points.length - 0.5] }, y: fromZero, hours: fromZero },
        axes: [
          { ...axis, size: 28, splits: () => [...ticks.keys()], values: () => [...ticks.values()] },
          { ...axis, size: 42, incrs: WHOLE_STEPS, grid: { stroke: colour("--line"), width: 1 }, values: (_, values) => values.map((each) => number(each)) },
        ],
        series: [
          { label: name.label, value: (_, at) => (at === null ? "" : name.of(at)) },
          ...efforts.map(([, label, fill]) => ({ ...bars(label, fill, 1), scale: "hours" })),
          bars(t("Visits"), "--green", 0.7),
        ],
      },
      [points.map((_, at) => at), ...efforts.map(([key]) => points.map((each) => each[key] / 3600)), points.map((each) => each.visits)],
      frame.current,
    );
    const watcher = new ResizeObserver(([{ contentRect }]) => plot.setSize({ width: contentRect.width, height: HEIGHT }));
    watcher.observe(frame.current);
    return () => {
      watcher.disconnect();
      plot.destroy();
    };
  }, [points, locale]);
  return html`<link rel="stylesheet" href="/page/vendor/uplot.css" /><div class="chart" ref=${frame} role="img" aria-label=${summary} />`;
}
