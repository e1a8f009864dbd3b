// A stand-in for GitHub, which the real gh and git reach as their proxy.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Sandbox } from "./sandbox.ts";

/** The one host that gh speaks plain HTTP to. */
const HOST = "github.localhost";
const REPOSITORY = `http://${HOST}/ada/shop`;
export const NUMBER = 12;

const page = (nodes: object[]) => ({ nodes, totalCount: nodes.length, pageInfo: {} });

/** The project has `main`, and the stand-in also has `feature`, which adds these files. */
function publish(sandbox: Sandbox, files: Record<string, string>) {
  const bare = join(sandbox.root, "shop.git");
  sandbox.git("switch", "-c", "feature");
  sandbox.write(files);
  sandbox.git("add", "--chmod=+x", ...Object.keys(files));
  sandbox.git("commit", "-m", "Add the feature");
  sandbox.git("clone", "--bare", ".", bare);
  sandbox.git("-C", bare, "update-server-info");
  sandbox.git("switch", "--discard-changes", "main");
  const diff = sandbox.git("diff", "main", "feature");
  sandbox.git("branch", "-D", "feature");
  sandbox.git("remote", "add", "origin", `${REPOSITORY}.git`);
  return { bare, diff };
}

export async function startGitHub(sandbox: Sandbox, files: Record<string, string>) {
  const { bare, diff } = publish(sandbox, files);
  const thread = { title: "Round totals", body: "", comments: [], reviews: [], lineComments: [] };

  function answerQuery({ query, variables }) {
    if (query.includes("CommentsFor")) {
      return { data: { node: { comments: page(thread.comments) } } };
    }
    if ((variables.pr_number ?? variables.number) !== NUMBER) {
      const message = "Could not resolve to a PullRequest with the number of 99.";
      return { errors: [{ type: "NOT_FOUND", path: ["repository", "pullRequest"], message }] };
    }
    const shared = { title: thread.title, body: thread.body, comments: page(thread.comments) };
    if (variables.number) return { data: { repository: { issue: { id: "I", ...shared } } } };
    const pullRequest = {
      ...shared,
      number: NUMBER,
      url: `${REPOSITORY}/pull/${NUMBER}`,
      state: "OPEN",
      author: { id: "U", login: "grace" },
      baseRefName: "main",
      headRefName: "feature",
      headRepository: { name: "shop" },
      headRepositoryOwner: { login: "ada" },
      reviews: page(thread.reviews),
    };
    return { data: { repository: { pullRequest } } };
  }

  async function answer(request, response) {
    const { pathname } = new URL(request.url!);
    const json = (value) => {
      response.setHeader("content-type", "application/json").end(JSON.stringify(value));
    };
    if (request.headers.authorization === "token expired") return response.writeHead(401).end();
    if (pathname === "/graphql") return json(answerQuery(JSON.parse(await text(request))));
    if (pathname === `/repos/ada/shop/pulls/${NUMBER}/comments`) return json(thread.lineComments);
    if (pathname === `/repos/ada/shop/pulls/${NUMBER}/files`) {
      return json(Object.keys(files).map((filename) => ({ filename, status: "modified" })));
    }
    if (pathname === `/repos/ada/shop/pulls/${NUMBER}`) return void response.end(diff);
    const file = join(bare, pathname.replace("/ada/shop.git", ""));
    if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  }

  const server = createServer((request, response) => void answer(request, response));
  server.listen(0, "127.0.0.1");
  await once(server, "listening");
  sandbox.scope.defer(() => (server.closeAllConnections(), server.close()));

  const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const proxies = { http_proxy: proxy, https_proxy: proxy, no_proxy: "127.0.0.1" };
  const login = { GH_HOST: HOST, GH_TOKEN: "stand-in", GH_ENTERPRISE_TOKEN: "stand-in" };
  return { thread, env: { ...proxies, ...login, GH_NO_UPDATE_NOTIFIER: "1" } };
}
