// The official ACP client drives `estragon acp`, with a scripted model or with a real one.
import * as acp from "@agentclientprotocol/sdk";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { Readable, Writable } from "node:stream";

const { SCENARIO, PROGRAM, PROJECT: cwd, MCP_SERVER, ENDPOINT } = process.env;
// The library only logs a notification that fails its schema.
console.error = (...words) => {
  console.log(...words);
  process.exit(1);
};

let updates = [];
let onUpdate = () => {};
const questions = [];
const of = (kind) => updates.filter((update) => update.sessionUpdate === kind);
const said = () => of("agent_message_chunk").map((update) => update.content.text).join("");
const replies = () => of("tool_call_update").map((update) => update.content[0].content.text);

async function connect(flags, mcpServers = []) {
  const child = spawn(PROGRAM, ["acp", "--no-launch", ...flags], { stdio: ["pipe", "pipe", "inherit"] });
  const { agent } = acp
    .client({ name: "check" })
    .onNotification("session/update", ({ params: { update } }) => {
      updates.push(update);
      onUpdate(update);
    })
    .onRequest("session/request_permission", ({ params: { toolCall, options } }) => {
      questions.push(toolCall.content[0].content.text);
      return { outcome: { outcome: "selected", optionId: options.find(({ kind }) => kind === "allow_once").optionId } };
    })
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  assert.equal((await agent.request("initialize", { protocolVersion: 1, clientCapabilities: {} })).protocolVersion, 1);
  const { sessionId } = await agent.request("session/new", { cwd, mcpServers });
  const prompt = async (text) => {
    updates = [];
    return (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] })).stopReason;
  };
  return { agent, sessionId, prompt };
}

async function scripted() {
  const call = (name, input) => ({ tool_calls: [{ index: 0, id: "1", function: { name, arguments: JSON.stringify(input) } }] });
  const external = (name, tool, input) => call("connections", { action: "call", name, tool, arguments: input });
  const script = [
    call("connections", { action: "add", name: "added", command: [process.execPath, MCP_SERVER] }),
    call("connections", { action: "tools", name: "added" }),
    external("added", "get-sum", { a: 20, b: 22 }),
    external("added", "get-env", {}),
    external("brought", "get-tiny-image", {}),
    call("edit", { ops: [{ op: "write", path: "res://gem.gd", text: "extends Area2D\n" }] }),
    { reasoning_content: "All done.", content: "Done." },
  ];
  const model = createServer((_, response) => {
    const send = (data) => response.write(`data: ${JSON.stringify(data)}\n\n`);
    const delta = script.shift();
    send({ choices: [{ delta: delta ?? { content: "For ever" } }] });
    if (delta) {
      send({ choices: [], usage: { prompt_tokens: 9, completion_tokens: 1 } });
      response.end("data: [DONE]\n\n");
    }
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  const flags = ["--endpoint", `http://127.0.0.1:${model.address().port}`, "--model", "scripted"];
  const brought = { name: "brought", command: process.execPath, args: [MCP_SERVER], env: [] };
  const { agent, sessionId, prompt } = await connect(flags, [brought]);

  assert.equal(await prompt("Use the other server"), "end_turn");
  console.log(replies().map((reply) => `  ${reply.replace(/\s+/g, " ").slice(0, 110)}`).join("\n"));
  assert.match(replies()[1], /get-sum\(a,b\)/);
  assert.match(replies()[2], /is 42/);
  assert.ok(replies()[3].includes("PATH") && !replies()[3].includes("ESTRAGON_HOME"));
  assert.equal(of("tool_call_update")[4].content[1].content.type, "image");
  assert.equal(of("tool_call_update")[5].content[1].newText, "extends Area2D\n");
  assert.deepEqual([said(), questions.length, of("usage_update").at(-1).used], ["Done.", 4, 10]);
  console.log("connections: a real server was started, listed and called, each time after a question");

  onUpdate = () => said() && agent.notify("session/cancel", { sessionId });
  assert.equal(await prompt("Go on"), "cancelled");
  onUpdate = () => {};
  await agent.request("session/set_mode", { sessionId, modeId: "ask" });
  const { configOptions } = await agent.request("session/set_config_option", { sessionId, configId: "thinking", value: "low" });
  assert.deepEqual(configOptions.map((option) => option.currentValue), ["ask", "scripted", "low"]);

  const restarted = (await connect([])).agent;
  assert.equal((await restarted.request("session/list", { cwd })).sessions[0].title, "Use the other server");
  updates = [];
  await restarted.request("session/load", { sessionId, cwd, mcpServers: [] });
  assert.deepEqual([said(), replies().length], ["Done.For ever", 6]);
  await restarted.request("session/delete", { sessionId });
  assert.deepEqual((await restarted.request("session/list", {})).sessions, []);
  console.log("ACP: prompt, permission, cancel, modes, options, list, load and delete work with the official client");
}

async function real() {
  const flags = ["--endpoint", ENDPOINT, "--model", "missing", "--mode", "ask", "--toolsets", "file", "--max-steps", "2"];
  const { agent, sessionId, prompt } = await connect(flags);
  assert.deepEqual((await agent.request("_estragon/models", {})).models, ["no-tools:latest", "smol:latest"]);
  for (const [model, reason] of [["missing", "unknown_model"], ["no-tools", "no_tools"]]) {
    await agent.request("session/set_config_option", { sessionId, configId: "model", value: model });
    const error = await agent.request("_estragon/test", {}).catch((error) => error);
    console.log(`Ollama: ${error.message}`);
    assert.equal(error.data.reason, reason);
  }
  await agent.request("session/set_config_option", { sessionId, configId: "model", value: "smol" });
  await prompt("What is Godot?");
  const chunks = of("agent_message_chunk").filter((update) => !update._meta);
  console.log(`Ollama streamed ${chunks.length} chunks:`, chunks.map((update) => update.content.text).join(""));
  assert.ok(chunks.length > 3 && of("usage_update").at(-1).used > 100);
  await prompt("Read res://coin.gd");
  console.log("Ollama called", of("tool_call").map((made) => made.title), "and said:", said().trim());
  assert.match(replies()[0], /worth := 42/);
}

await { scripted, real }[SCENARIO]();
process.exit(0);
