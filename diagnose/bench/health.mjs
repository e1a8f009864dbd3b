// Times a server's health route until its parent says stop, on a kept connection as the page does.
import { once } from "node:events";
import { Agent, get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const agent = new Agent({ keepAlive: true });

async function timeHealth() {
  const startedAt = performance.now();
  const [response] = await once(get(`${process.argv[2]}/api/health`, { agent }), "response");
  if (response.statusCode !== 200) throw new Error(`health answered ${response.statusCode}`);
  await once(response.resume(), "end");
  return performance.now() - startedAt;
}

const stopped = new AbortController();
process.once("message", () => stopped.abort());
await timeHealth();
process.send("ready");
const delays = [];
while (!stopped.signal.aborted) {
  delays.push(await timeHealth());
  await sleep(20);
}
process.send(delays, () => process.exit());
