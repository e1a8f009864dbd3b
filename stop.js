#!/usr/bin/env node
const { main } = require("./scripts/prepare.js").loadProgram();

main(["stop", ...process.argv.slice(2)]);
