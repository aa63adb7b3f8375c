// A small MCP Apps host (2026-01-26). It frames a sandbox of another origin, and passes tool calls to /mcp-client.

const frame = document.querySelector("iframe");
const post = (message) => frame.contentWindow.postMessage({ jsonrpc: "2.0", ...message }, "*");
const server = async (method, params) =>
  (await fetch("/mcp-client", { method: "POST", body: JSON.stringify({ method, params }) })).json();

window.heard = [];
window.post = post;

/** What a host does when its model calls a tool. */
window.modelCalls = async (name, args, hostContext = {}) => {
  const { tools } = await server("tools/list");
  const tool = tools.find((each) => each.name === name);
  const [resource] = (await server("resources/read", { uri: tool._meta.ui.resourceUri })).contents;
  if (resource.mimeType !== "text/html;profile=mcp-app") throw new Error("not an app");
  const result = await server("tools/call", { name, arguments: args });

  const handlers = {
    "ui/notifications/sandbox-proxy-ready": () =>
      post({ method: "ui/notifications/sandbox-resource-ready", params: { html: resource.text } }),
    "ui/initialize": ({ protocolVersion }) => ({
      protocolVersion,
      hostInfo: { name: "test", version: "1" },
      hostCapabilities: { serverTools: {}, openLinks: {}, updateModelContext: { text: {} } },
      hostContext: { toolInfo: { tool }, displayMode: "inline", ...hostContext },
    }),
    "ui/notifications/initialized": () => {
      post({ method: "ui/notifications/tool-input", params: { arguments: args } });
      post({ method: "ui/notifications/tool-result", params: result });
    },
    "ui/notifications/size-changed": ({ height }) => (frame.height = height),
    "tools/call": (params) => server("tools/call", params),
    "ui/update-model-context": () => ({}),
    "ui/open-link": () => ({}),
  };
  addEventListener("message", async ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    window.heard.push(data);
    if (!data.method) return;
    try {
      const answer = await handlers[data.method](data.params);
      if ("id" in data) post({ id: data.id, result: answer });
    } catch (error) {
      post({ id: data.id, error: { code: -32000, message: error.message } });
    }
  });
  frame.src = `http://localhost:${location.port}/sandbox.html`;
  return result;
};
