// Shuts an HTML artifact in. No policy stops a document from sending its own tab to another
// address, but a parent's policy does that for a frame. So the artifact is never the document that
// is served: it is the frame of one that has no script, and it inherits that one's policy.

/** Without `allow-forms` a form's submit handler never runs. The policy keeps it from being sent. */
const SANDBOX = "allow-scripts allow-forms";
const POLICY = [
  `sandbox ${SANDBOX}`,
  "default-src 'none'",
  "script-src 'unsafe-inline' 'unsafe-eval' data: blob:",
  "style-src 'unsafe-inline' data:",
  "img-src data: blob:",
  "font-src data:",
  "media-src data: blob:",
  "worker-src 'none'",
  "frame-src 'none'",
  "form-action 'none'",
  "base-uri about:",
  "frame-ancestors 'self'",
];

export const FRAME_HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": POLICY.join("; "),
  // The policy covers neither WebRTC nor the connection that is opened ahead of a refused navigation.
  "connection-allowlist": "();webrtc=block",
  "x-dns-prefetch-control": "off",
  "referrer-policy": "no-referrer",
};

/** Without it, a link to `#part` would lead to the outer document's address, and be refused. */
const BASE = '<base href="about:srcdoc">';
/** Chromium ends a page that uses WebRTC against the allowlist, and other browsers have no such list. */
const WITHOUT_WEBRTC =
  "<script>delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection</script>";
/** A submission that the policy refuses blanks the frame, with all that was typed into it. */
const FORMS_STAY =
  '<script>addEventListener("submit", (event) => event.target.method === "dialog" || event.preventDefault())</script>';
const PREAMBLE = BASE + WITHOUT_WEBRTC + FORMS_STAY;
const STYLE =
  "html,body,iframe{display:block;width:100%;height:100%;margin:0;border:0;background:#fff}";

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll('"', "&quot;").replaceAll("<", "&lt;");
}

export function framed(name: string, html: string): string {
  const title = escaped(name);
  return [
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">',
    `<title>${title}</title><style>${STYLE}</style>`,
    `<iframe title="${title}" sandbox="${SANDBOX}" srcdoc="${escaped(PREAMBLE + html)}"></iframe>`,
  ].join("");
}
