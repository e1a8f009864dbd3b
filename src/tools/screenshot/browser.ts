// A headless browser with an empty profile and one tab, driven over a pipe so that it opens no port.
import { mkdtempSync, promises as fs } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findChrome } from "../../platform/chrome.ts";
import { startProgram, type ProcessGroup } from "../../platform/command.ts";
import { RpcPeer, splitFrames } from "../../platform/json-rpc.ts";
import { exists } from "../../platform/process-identity.ts";
import { isObject, type JsonObject } from "../../protocol/schema.ts";
import { oneLine } from "../../protocol/text.ts";
import { ToolError } from "../tool.ts";

const FLAGS = [
  "--headless=new",
  "--remote-debugging-pipe",
  "--no-first-run",
  "--hide-scrollbars",
  "--mute-audio",
  "--password-store=basic",
  "--use-mock-keychain",
  ..."gpu quic sync extensions background-networking component-update breakpad dev-shm-usage"
    .split(" ")
    .map((feature) => `--disable-${feature}`),
  // The tab has its proxy. These leave the browser no other way out.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];
const KEPT_LOG_LENGTH = 400;
const NOT_INSTALLED = "A screenshot takes Chrome, Chromium or Edge, and none is installed.";

export type Listener = (event: string, facts: JsonObject) => void;

/** Those that a crash has left go too. At worst, one stays in the system's temporary folder. */
async function removeProfiles(own: string): Promise<void> {
  const names = await fs.readdir(tmpdir()).catch(() => []);
  const abandoned = names.filter((name) => {
    const owner = /^br0agent-(\d+)-\w{6}$/.exec(name)?.[1];
    return owner !== undefined && !exists(Number(owner));
  });
  for (const folder of [own, ...abandoned.map((name) => join(tmpdir(), name))]) {
    await fs.rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(() => {});
  }
}

export class Browser {
  readonly listeners: Listener[] = [];
  private readonly profile = mkdtempSync(join(tmpdir(), `br0agent-${process.pid}-`));
  private group: ProcessGroup | undefined;
  private tabSession: unknown;
  private readonly peer = new RpcPeer({
    send: ({ id, method, params }) => {
      const message = { id, method, params, sessionId: this.tabSession };
      this.group?.channels[0]?.write(`${JSON.stringify(message)}\0`);
    },
    onNotification: (event, facts) => {
      for (const listener of this.listeners) listener(event, isObject(facts) ? facts : {});
    },
  });

  async start(owner: string): Promise<void> {
    const program = findChrome();
    if (!program) throw new ToolError(`${NOT_INSTALLED} Tell the user.`);
    // Chrome's own sandbox refuses to start as root.
    const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
    const args = [...FLAGS, ...asRoot, `--user-data-dir=${this.profile}`, "about:blank"];
    let log = "";
    const onOutput = (bytes: Buffer): void => {
      log = (log + bytes.toString()).slice(-KEPT_LOG_LENGTH);
    };
    const env = {
      TMPDIR: this.profile,
      XDG_CONFIG_HOME: this.profile,
      XDG_CACHE_HOME: this.profile,
    };
    const start = { cwd: this.profile, env, owner, channelCount: 2, onOutput };
    this.group = await startProgram({ program, args }, start);
    this.group.channels[1]?.on(
      "data",
      splitFrames("\0", (text) => this.peer.receive(text)),
    );
    const onExit = (): void => this.peer.close(new ToolError(`${program} ended: ${oneLine(log)}`));
    void this.group.exited.then(onExit);
  }

  /** From here on, `send` speaks to the tab. */
  async openTab(socksPort: number): Promise<void> {
    const proxy = {
      proxyServer: `socks5://127.0.0.1:${socksPort}`,
      proxyBypassList: "<-loopback>",
    };
    const { browserContextId } = await this.send("Target.createBrowserContext", proxy);
    await this.send("Browser.setDownloadBehavior", { behavior: "deny", browserContextId });
    const blank = { url: "about:blank", browserContextId };
    const { targetId } = await this.send("Target.createTarget", blank);
    const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
    this.tabSession = sessionId;
  }

  async send(method: string, params: JsonObject = {}): Promise<JsonObject> {
    const result = await this.peer.request(method, params);
    return isObject(result) ? result : {};
  }

  /** For a command whose failure means only that the page has moved on. */
  tell(method: string, params: JsonObject): void {
    this.send(method, params).catch(() => {});
  }

  async close(): Promise<void> {
    this.peer.close(new Error("the browser was closed"));
    this.group?.kill();
    await this.group?.exited;
    await removeProfiles(this.profile);
  }
}
