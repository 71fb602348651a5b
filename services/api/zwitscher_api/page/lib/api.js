const PATIENCE_MS = 15_000;

export class ApiError extends Error {
  /** `status` is 0 if the station did not answer. `faults` are those of single fields. */
  constructor(status, detail = "") {
    super(Array.isArray(detail) ? detail[0].msg : detail);
    this.status = status;
    this.faults = Array.isArray(detail) ? detail : [];
  }
}

/** A file is sent as it is, and any other body as JSON. */
export async function api(path, method = "GET", body = undefined) {
  const content = body instanceof Blob ? { body } : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const signal = method === "GET" ? AbortSignal.timeout(PATIENCE_MS) : null;
  const response = await fetch(`/api/v1/${path}`, { method, signal, ...content }).catch(() => null);
  if (!response) throw new ApiError(0);
  if (response.status === 401 && path !== "session") location.replace(`/sign-in${location.hash}`);
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  throw new ApiError(response.status, reply?.detail);
}

/** Empty values are left out, and each of a list's is given. */
export function withQuery(path, values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const query = new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")).toString();
  return query ? `${path}?${query}` : path;
}

const RECONNECT_MS = 2000;

/** A WebSocket that reconnects, asking `path` anew each time. Returns a function that ends it. */
export function follow(path, onMessage, onClose = () => {}) {
  let socket, timer;
  function connect() {
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/v1/${path()}`);
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => onMessage(typeof data === "string" ? JSON.parse(data) : data);
    socket.onclose = ({ code }) => {
      onClose(code);
      timer = setTimeout(connect, RECONNECT_MS);
    };
  }
  connect();
  return () => {
    clearTimeout(timer);
    socket.onclose = socket.onmessage = null;
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  };
}
