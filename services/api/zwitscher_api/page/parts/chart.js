import { number } from "../lib/format.js";
import { html, useEffect, useRef } from "../lib/view.js";
import { locale, t } from "../lib/words.js";
import uPlot from "../vendor/uplot.js";

const HEIGHT = 200;

/** Visits as bars, in front of the hours listened. `ticks` has the labels of some of the `points`. */
export function Chart({ points, ticks, name, summary }) {
  const frame = useRef(null);
  useEffect(() => {
    const colour = (variable) => () => getComputedStyle(frame.current).getPropertyValue(variable);
    const axis = { stroke: colour("--quiet"), font: "12px system-ui", ticks: { show: false }, grid: { show: false } };
    const fromZero = { range: (_, least, most) => [0, 1.05 * most || 1] };
    const shown = (_, value) => (value === null ? "" : number(value));
    const plot = new uPlot(
      {
        width: frame.current.clientWidth,
        height: HEIGHT,
        cursor: { y: false, drag: { x: false }, points: { show: false } },
        scales: { x: { time: false, range: [-0.5, points.length - 0.5] }, y: fromZero, hours: fromZero },
        axes: [
          { ...axis, size: 28, splits: () => [...ticks.keys()], values: () => [...ticks.values()] },
          { ...axis, size: 42, incrs: [1, 2, 5].flatMap((step) => [1, 10, 1e2, 1e3, 1e4, 1e5].map((size) => step * size)).sort((a, b) => a - b), grid: { stroke: colour("--line"), width: 1 }, values: (_, values) => values.map((each) => number(each)) },
        ],
        series: [
          { label: name.label, value: (_, at) => (at === null ? "" : name.of(at)) },
          { label: t("Hours listened"), scale: "hours", value: shown, fill: colour("--effort"), width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [1] }) },
          { label: t("Visits"), value: shown, fill: colour("--green"), width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [0.7] }) },
        ],
      },
      [points.map((_, at) => at), points.map((each) => each.listened / 3600), points.map((each) => each.visits)],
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
