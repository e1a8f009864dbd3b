#!/usr/bin/env node
require("./scripts/load.js").runCommand(process.argv.slice(2));
