import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { callerAmong, socketsOnPort } from "../../src/platform/socket-table.ts";
import { startApp } from "../harness/app.ts";
import { test } from "../harness/test.ts";

const NOBODY = 65534;
const AS_ROOT = {
  skip: (process.platform !== "linux" || process.getuid!() !== 0) && "needs root on Linux",
};

/** Sends raw HTTP to the test's own server from another account, by way of bash's /dev/tcp. */
async function asNobody(port: number, request: string, then = "head -c 2000 <&3") {
  const script = `exec 3<>/dev/tcp/127.0.0.1/${port}; printf %s "$1" >&3; ${then}`;
  const options = { uid: NOBODY, gid: NOBODY, cwd: "/", env: { PATH: "/usr/bin:/bin" } };
  return (await promisify(execFile)("bash", ["-c", script, "-", request], options)).stdout;
}

const head = (port, line, ...headers) =>
  [`${line} HTTP/1.1`, `Host: 127.0.0.1:${port}`, ...headers, "", ""].join("\r\n");

test(
  "another account is refused, also when it hangs up at once, unless it holds the token",
  async (t) => {
    const app = await startApp(t);
    const { port } = app.server;
    const sessionId = await app.newSession();
    const upgrade = ["Connection: upgrade", "Upgrade: websocket", "Sec-WebSocket-Key: a"];
    for (const request of [
      head(port, "GET /api/models/file", "Connection: close"),
      head(port, "GET /", "Connection: close"),
      head(port, `GET /api/chat/subscribe?sessionId=${sessionId}`, ...upgrade),
    ]) {
      assert.match(await asNobody(port, request), /^HTTP\/1.1 403[^]*another account/);
    }
    for (let attempt = 0; attempt < 10; attempt++) {
      await asNobody(port, head(port, "DELETE /api/sessions"), "exit");
    }
    assert.equal((await app.session(sessionId)).id, sessionId);

    app.sandbox.save("config.json", { local: { token: "shared-token" } });
    await app.restart();
    const health = (...headers) =>
      asNobody(
        app.server.port,
        head(app.server.port, "GET /api/health", "Connection: close", ...headers),
      );
    assert.match(await health(), /^HTTP\/1.1 401/);
    assert.match(await health("Authorization: Bearer shared-token"), /^HTTP\/1.1 200/);
  },
  AS_ROOT,
);

test("the socket table names the caller, and a closed socket is not taken for root's", () => {
  const row = (local, remote, state, userId, inode) =>
    `  0: ${local} ${remote} ${state} 00000000:00000000 00:00000000 00000000 ${userId} 0 ${inode} 1`;
  const [server, client] = ["0100007F:46C5", "0100007F:9C40"];
  const listener = row(server, "00000000:0000", "0A", 1000, 11);
  const accepted = row(server, client, "01", 1000, 12);
  const mapped = (address) => `0000000000000000FFFF0000${address}`;
  const connection = { serverPort: 18117, clientPort: 40000, clientAddress: "127.0.0.1" };
  const callerIn = (...rows) => callerAmong(socketsOnPort(rows.join("\n"), 18117), connection);
  const namesake = row("0200007F:9C40", server, "01", 1000, 14);

  assert.equal(callerIn(listener, accepted, namesake, row(client, server, "01", 1001, 13)), 1001);
  assert.equal(callerIn(listener, row(mapped(client), mapped(server), "01", 1001, 13)), 1001);
  assert.equal(callerIn(listener, accepted, row(client, server, "05", 0, 0)), "gone");
  assert.equal(callerIn(listener), "gone");
  assert.equal(callerIn(listener, accepted), "elsewhere");
  assert.equal(callerIn(), "elsewhere");
});
