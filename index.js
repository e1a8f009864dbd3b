exports.createAgent = require("./scripts/load.js").loadLibrary().createAgent;
