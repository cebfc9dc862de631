// Two servers on loopback. It prints their ports, and ends when its input closes.
//
// The relay adds the bearer token, for which the conformance suite has no option, and passes all else on as it is.
// The model keeps each request that a client sends it, and refuses it, so that the client ends at once.
const fs = require("node:fs");
const http = require("node:http");
const { text } = require("node:stream/consumers");

const { MCP_URL, MCP_AUTHORIZATION, REQUESTS_FILE } = process.env;

const relay = http.createServer((request, response) => {
  const headers = [...request.rawHeaders, "Authorization", MCP_AUTHORIZATION];
  const onward = http.request(MCP_URL, { method: request.method, headers, setHost: false }, (answer) => {
    response.writeHead(answer.statusCode, answer.rawHeaders).flushHeaders();
    answer.pipe(response);
  });
  onward.on("error", () => response.destroy());
  response.on("close", () => onward.destroy());
  request.pipe(onward);
});

const model = http.createServer(async (request, response) => {
  fs.appendFileSync(REQUESTS_FILE, `${await text(request)}\n`);
  response.writeHead(400, { "Content-Type": "application/json" });
  response.end(JSON.stringify({ error: { code: 400, type: "invalid_request_error", message: "no model here" } }));
});

relay.listen(0, "127.0.0.1", () =>
  model.listen(0, "127.0.0.1", () => console.log(relay.address().port, model.address().port)),
);
process.stdin.on("end", () => process.exit()).resume();
