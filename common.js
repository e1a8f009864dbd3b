require("./scripts/load.js").ensureBuilt();
module.exports = require("./dist/common.js");
