// The renderer inside an MCP host (MCP Apps, 2026-01-26). Calls go through the host, and the model is told of each.

import { registerWidget } from "../chat/cards.js";
import { Chat } from "../chat/chat.js";
import { Conversation } from "../chat/conversation.js";
import { McpHost } from "./host.js";

const VIEW = "heelwork/view";
const MOST_ACTS = 20;
const HOST_STYLES = {
  "--color-background-primary": "--heelwork-surface",
  "--color-background-secondary": "--heelwork-background",
  "--color-text-primary": "--heelwork-text",
  "--color-text-secondary": "--heelwork-muted",
  "--font-sans": "--heelwork-font",
  "--border-radius-lg": "--heelwork-radius",
};

const stage = document.querySelector("main");
/** What the user has done in this card. Each update of the model's context replaces the last, so it tells them all. */
const acts = [];
const conversation = new Conversation({ call: callTool });
const host = new McpHost({
  "ui/notifications/tool-result": showResult,
  "ui/notifications/tool-cancelled": () => (stage.hidden = !conversation.view),
  "ui/notifications/host-context-changed": applyContext,
  "ui/resource-teardown": () => {},
  ping: () => {},
});

async function callTool(flow, args, key) {
  const _meta = { [VIEW]: true, "heelwork/idempotencyKey": key };
  const result = await host.request("tools/call", { name: flow, arguments: args, _meta });
  const reply = result.structuredContent;
  if (!reply) throw new Error("The host gave no reply.");
  acts.push(described(args, reply));
  const text = [
    `The user acted in the ${flow} card. It has made these calls for them, so do not make them again:`,
    ...acts.slice(-MOST_ACTS),
    `Its latest reply: ${JSON.stringify(reply)}`,
  ].join("\n");
  // A host need not support this. The session is on the server, so the model's next call finds it as it is.
  host.request("ui/update-model-context", { content: [{ type: "text", text }] }).catch(() => {});
  return { ...reply, view: result._meta?.[VIEW] };
}

function described({ action, stateUpdates = {}, skip = [], forget = [], exit }, reply) {
  const shown = (path, value) => (conversation.typing.isSecret(path) ? "•••" : JSON.stringify(value));
  const parts = [
    ...Object.entries(stateUpdates).map(([path, value]) => `${path} = ${shown(path, value)}`),
    ...skip.map((path) => `skip ${path}`),
    ...forget.map((path) => `forget ${path}`),
    ...(exit ? [`exit ${exit}`] : []),
  ];
  return `- ${action}: ${parts.join(", ") || "no answers"} (${reply.code ?? reply.status})`;
}

/** The model's own call. If it failed before there was a session, that is the model's to explain. */
function showResult({ structuredContent, _meta }) {
  const view = _meta?.[VIEW];
  // A host may also echo the result of this app's own call.
  const isEcho = conversation.busy || JSON.stringify(view) === JSON.stringify(conversation.view);
  if (view && !isEcho) conversation.receive({ ...structuredContent, view });
  stage.hidden = !conversation.view;
}

function applyContext({ theme, styles }) {
  const { style } = document.documentElement;
  if (theme) style.colorScheme = theme;
  for (const [theirs, ours] of Object.entries(HOST_STYLES)) {
    if (styles?.variables?.[theirs]) style.setProperty(ours, styles.variables[theirs]);
  }
}

function openLink(event) {
  const link = event.composedPath().find((node) => node.localName === "a");
  if (!link) return;
  event.preventDefault();
  host.request("ui/open-link", { url: link.href }).catch(() => {});
}

async function connect() {
  const { hostContext } = await host.request("ui/initialize", {
    protocolVersion: "2026-01-26",
    appInfo: { name: "Heelwork", version: "1" },
    appCapabilities: { availableDisplayModes: ["inline"] },
  });
  applyContext(hostContext ?? {});
  host.notify("ui/notifications/initialized");
  const report = () => {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    host.notify("ui/notifications/size-changed", { width: innerWidth, height });
  };
  new ResizeObserver(report).observe(document.body);
}

globalThis.Heelwork = { registerWidget };
new Chat(stage.appendChild(document.createElement("div")).attachShadow({ mode: "open" }), conversation, {
  compact: true,
});
stage.addEventListener("click", openLink);
connect();
