// The server's routes, by addresses relative to it, so that it may be mounted under any prefix.

const PATIENCE = 90_000;

/** The server, whose web/ folder the running script came from. */
export const home = new URL("..", document.currentScript.src);

export function request(address, { body, headers = {} } = {}) {
  const sending = body && { method: "POST", body: JSON.stringify(body) };
  const all = { ...headers, ...(body && { "Content-Type": "application/json" }) };
  return fetch(address, { ...sending, headers: all, signal: AbortSignal.timeout(PATIENCE) });
}

export const requestJson = async (address, options) => (await request(address, options)).json();

/** The words and the flows' titles, in the first of these languages that the server has. */
export async function loadFront(server, languages) {
  const address = new URL("web/front", server);
  for (const language of languages.filter(Boolean)) address.searchParams.append("language", language);
  const front = await requestJson(address);
  if (!front.flows) throw new Error("The server gave no flows.");
  return front;
}

export function httpTransport(server) {
  const address = (...names) => new URL(`v1/views/${names.map(encodeURIComponent).join("/")}`, server);
  return {
    call: (flow, body, key) => requestJson(address(flow), { body, headers: key ? { "Idempotency-Key": key } : {} }),
    read: (flow, sessionId) => requestJson(address(flow, sessionId)),
    say: (flow, { sessionId, ...body }) => requestJson(address(flow, sessionId, "messages"), { body }),
  };
}
