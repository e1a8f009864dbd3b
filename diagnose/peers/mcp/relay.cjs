// The conformance runner's "client". It hands its scenario to the test, which drives the real server.
const fs = require("node:fs");

const url = process.argv.at(-1);
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
fs.writeFileSync("scenario.part", JSON.stringify({ url, ...context }));
fs.renameSync("scenario.part", "scenario.json");
setInterval(() => fs.existsSync("done") && process.exit(), 20);
