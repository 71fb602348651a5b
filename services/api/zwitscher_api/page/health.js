import { api, count, fromTemplate } from "./api.js";
import { showCameras } from "./cameras.js";
import { showLearning } from "./learning.js";

const REFRESH_MS = 3000;
const OVERALL = { starting: "Starting", problem: "Needs attention" };
const CAMERA_STAGES = ["capture-video", "vision"];

const percent = (share) => `${Math.round(100 * share)}%`;

function describeSource({ name, state, level_db }) {
  return state === "listening" ? `${name}: ${Math.round(level_db)} dB` : `${name}: ${state}`;
}

function describeClassifier({ model, standing_in, gate_audit: audit }, { windows = 0 }) {
  return [
    `${model ?? "No model"}${standing_in ? " (standing in)" : ""}, ${count(windows, "window")}`,
    audit.miss_rate !== null &&
      `The gate misses about ${percent(audit.miss_rate)}, by ${audit.rejected_windows_audited} spot checks`,
  ].filter(Boolean).join("\n");
}

function describeVision({ detector, classifier, following, behind }, { crops = 0, photos_withheld }) {
  return [
    [detector, classifier].filter(Boolean).join(" and ") || "No model",
    `${count(crops, "picture")} judged${following ? `, ${following} in view` : ""}`,
    photos_withheld && `${count(photos_withheld, "photo")} withheld`,
    behind && "Falling behind the camera",
  ].filter(Boolean).join("\n");
}

function describeRecords({ free_megabytes, clips_to_rescore }) {
  return [
    `${(free_megabytes / 1000).toFixed(1)} GB free`,
    clips_to_rescore && `${count(clips_to_rescore, "clip")} for BirdNET to score again`,
  ].filter(Boolean).join("\n");
}

/** What a station with no problem is doing. */
function activity(sources, cameras) {
  const all = [...sources, ...cameras];
  if (all.length === 0) return "No source is set";
  if (all.every(({ state }) => state === "finished")) return "Finished playing";
  const listening = sources.some(({ state }) => state !== "finished");
  const watching = cameras.some(({ state }) => state !== "finished" && state !== "resting");
  if (watching) return listening ? "Listening and watching" : "Watching";
  return listening ? "Listening" : "Resting";
}

const STAGES = {
  "capture-audio": ["Sound", ({ sources }) => sources.map(describeSource).join("\n")],
  gate: ["Gate", (_, { passed, skipped }) => `${count(passed, "window")} passed, ${skipped} skipped`],
  "audio-classifier": ["Species by sound", describeClassifier],
  "capture-video": ["Motion", (_, { frames = 0 }) => `${count(frames, "frame")} passed`],
  vision: ["Species by sight", describeVision],
  fusion: ["Records", describeRecords],
  broker: ["MQTT broker", () => ""],
};

function stageRow({ name, state, details, counters }) {
  const [title, describe] = STAGES[name];
  const running = state === "ok" || state === "problem";
  const row = fromTemplate("stage", { name: title, summary: running ? describe(details, counters) : state });
  row.querySelector(".state").dataset.state = state;
  return row;
}

function showOverall(state, text) {
  const badge = document.getElementById("connection");
  badge.dataset.state = state;
  if (badge.textContent !== text) badge.textContent = text;
}

function showStandIn(text) {
  const notice = document.getElementById("stand-in");
  notice.hidden = !text;
  if (notice.textContent !== text) notice.textContent = text;
}

async function showWithheld() {
  const { clip } = await api("withheld");
  const all = Object.values(clip).reduce((sum, each) => sum + each, 0);
  const text = `In the last 24 hours, ${clip.speech} of ${count(all, "clip")} held speech and were not stored.`;
  document.getElementById("withheld").textContent = clip.speech ? text : "";
}

let shownProblems = "";

function show({ status, stages }) {
  const named = Object.fromEntries(stages.map((stage) => [stage.name, stage]));
  const sources = named["capture-audio"].details.sources ?? [];
  const cameras = named["capture-video"].details.cameras ?? [];
  showOverall(status, OVERALL[status] ?? activity(sources, cameras));
  showCameras(cameras);
  showStandIn(named["audio-classifier"].details.standing_in ?? "");
  const matters = ({ name, problems }) => !CAMERA_STAGES.includes(name) || cameras.length || problems.length;
  const rows = Object.keys(STAGES).map((name) => named[name]).filter(matters);
  document.getElementById("stages").replaceChildren(...rows.map(stageRow));

  // Only on a change, or a screen reader would read them out again every few seconds.
  const problems = stages.flatMap((stage) => stage.problems);
  if (JSON.stringify(problems) === shownProblems) return;
  shownProblems = JSON.stringify(problems);
  document.getElementById("problems").replaceChildren(...problems.map((each) => fromTemplate("problem", each)));
}

export async function followHealth() {
  if (!document.hidden) {
    await api("health").then(show).then(showWithheld).then(showLearning).catch(() => showOverall("offline", "No connection"));
  }
  setTimeout(followHealth, REFRESH_MS);
}
