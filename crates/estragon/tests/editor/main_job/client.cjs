const { readFileSync } = require("node:fs");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main(command) {
  const client = new Client({ name: "typescript", version: "1" });
  await client.connect(new StdioClientTransport({ command, args: ["mcp", "--no-launch"], env: process.env }));
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const results = [];
  for (const [name, args] of JSON.parse(readFileSync(0, "utf8"))) {
    results.push(await client.callTool({ name, arguments: args }));
  }
  await client.close();
  console.log(JSON.stringify({ tools, results }));
}

main(process.argv[2]);
