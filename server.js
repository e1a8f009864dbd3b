#!/usr/bin/env node
require("./scripts/prepare.js").loadProgram().main(process.argv.slice(2));
