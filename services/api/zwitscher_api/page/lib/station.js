import { useApi } from "./data.js";
import { setTimeZone } from "./format.js";
import { createContext, useEffect, useState } from "./view.js";
import { speak } from "./words.js";

export const HealthContext = createContext(undefined);
/** Its name, language, location, time zone and note. They are there before any screen is. */
export const station = {};

export const stationChanged = () => dispatchEvent(new Event("station"));

/** For the root alone, which draws everything anew in the station's language and time zone. */
export function useStation() {
  const [version, setVersion] = useState(0);
  const [ready, setReady] = useState(null);
  const { data } = useApi("station", { version });
  useEffect(() => addEventListener("station", () => setVersion((before) => before + 1)), []);
  useEffect(() => {
    if (!data) return;
    localStorage.setItem("language", data.language);
    speak(data.language).then(() => {
      setTimeZone(data.timezone);
      Object.assign(station, data);
      setReady(data);
    });
  }, [data]);
  return ready;
}
