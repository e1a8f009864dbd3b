// Prints a session's timeline, and changes nothing: node diagnose/inspect-session.mjs ID
import prepare from "../scripts/prepare.js";

prepare.ensureBuiltOrExit();
const { default: inspector } = await import("../dist/inspect.js");
process.exitCode = await inspector.inspectSession(process.argv.slice(2));
