import { html, useEffect, useRef, useState } from "../lib/view.js";
import { t } from "../lib/words.js";
import { Icon } from "./icon.js";

let sounding = null;

/** A clip behind its spectrogram. Nothing is fetched until it is played, and one plays at a time. */
export function Player({ name, clip, picture, autoplay }) {
  const audio = useRef(null);
  const [length, setLength] = useState(0); // of the clip while it plays
  const [failed, setFailed] = useState(false);

  function play() {
    sounding?.pause();
    sounding = audio.current;
    sounding.src = clip; // only now, so that a better clip's arrival does not cut this one off
    sounding.play().catch(() => {}); // a browser may refuse until the page has been touched
  }
  useEffect(() => void (autoplay && play()), []);

  return html`
    <button type="button" class="player" aria-label=${t("Play {name}", { name })} aria-pressed=${length > 0}
      style=${{ "--length": `${length}s` }} onClick=${() => (length ? audio.current.pause() : play())}>
      ${picture && html`<img src=${picture} alt="" loading="lazy" />`}
      <span><${Icon} name=${length ? "stop" : "play"} /></span>
      ${failed && html`<b role="alert">${t("Cannot play")}</b>`}
    </button>
    <audio ref=${audio} onPlaying=${({ target }) => setLength(target.duration)} onPause=${() => setLength(0)}
      onLoadStart=${() => setFailed(false)} onError=${() => setFailed(true)} />`;
}
