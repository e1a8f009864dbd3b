exports.createAgent = require("./scripts/prepare.js").loadLibrary().createAgent;
