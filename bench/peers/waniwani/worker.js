// Serves the benchmark's requests, one JSON line each on stdin, as they come: they may overlap.
import { createInterface } from "node:readline";
import { MemoryKvStore } from "@waniwani/sdk/mcp";
import Redis from "ioredis";
import { z } from "zod";
import { buildFlow } from "./flow.js";

const [storeUrl, mode] = process.argv.slice(2);
const store = storeUrl === "memory://" ? new MemoryKvStore() : redisStore(new Redis(storeUrl));
const insurer = { drafts: [], trial: mode === "trial" };
let flow = buildFlow({ store, insurer, draftStep: "create_draft" });

function redisStore(redis) {
  return {
    get: async (key) => JSON.parse(await redis.get(key)),
    set: (key, value) => redis.set(key, JSON.stringify(value)),
    delete: (key) => redis.del(key),
  };
}

const handle = async (args) => (await flow.handler(args, {})).structuredContent;

async function holdDialogue(start, turns) {
  const { sessionId } = await handle({ ...start });
  for (const [stateUpdates, status] of turns) {
    const reply = await handle({ action: "continue", sessionId, stateUpdates });
    if (reply.status !== status) throw new Error(`${JSON.stringify(stateUpdates)} gave ${JSON.stringify(reply)}`);
  }
  return sessionId;
}

const methods = {
  // An MCP server checks the arguments before the handler sees them. The timed turns are spared that.
  call: (args) => handle(z.object(flow.config.inputSchema).parse(args)),
  state: async (session) => (await store.get(session)).state,
  drafts: () => insurer.drafts,
  rename_draft_step() {
    flow = buildFlow({ store, insurer, draftStep: "make_draft" });
  },
  async play(dialogues, start, turns) {
    const sessions = [];
    const began = process.cpuUsage();
    while (sessions.length < dialogues) sessions.push(await holdDialogue(start, turns));
    const { user, system } = process.cpuUsage(began);
    return [(user + system) / 1e6, sessions];
  },
};

createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    console.log(JSON.stringify({ id, result: (await methods[method](...params)) ?? null }));
  })
  .on("close", () => process.exit());
