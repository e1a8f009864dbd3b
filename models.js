require("./scripts/load.js").ensureBuilt();
module.exports = require("./dist/models.js");
