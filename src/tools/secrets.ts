// The user's secrets other than the profiles' keys: the files that hold them, and their shapes.
import { basename } from "node:path";

const SECRET_FILE =
  /^\.(env|envrc|netrc|pgpass|git-credentials)($|\.)|\.(env|pem|key|p12|pfx|ppk)$|^id_(rsa|dsa|ecdsa|ed25519)(?![a-z]|.*\.(pub|[ch]|go|rs|py|rb|[jt]s|java|md)$)/i;
const ONLY_A_MODEL = /(^|\.)(example|sample|template|dist)(\.|$)/i;

export function holdsSecrets(file: string): boolean {
  const name = basename(file);
  return SECRET_FILE.test(name) && !ONLY_A_MODEL.test(name);
}

const SHAPES = [
  // A capital tells a key from a long name in kebab case.
  String.raw`sk-(?=[\w-]{0,40}[A-Z])[\w-]{32,}`,
  String.raw`[sr]k_live_\w{20,}`,
  String.raw`(gh[pousr]|npm|hf)_[A-Za-z\d]{34,}`,
  String.raw`github_pat_\w{40,}`,
  String.raw`(glpat|xox[abprs])-[\w-]{20,}`,
  String.raw`(AKIA|ASIA)[A-Z\d]{16}\b`,
  String.raw`AIza[\w-]{35}`,
];
export const TOKEN = new RegExp(String.raw`\b(${SHAPES.join("|")})`, "g");
