#!/usr/bin/env node
require("./scripts/load.js").runCommand(["stop", ...process.argv.slice(2)]);
