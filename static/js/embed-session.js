// The frame's session. Its token lives only in this variable: no cookie or storage is used, and the site never has it.
const look = JSON.parse(document.getElementById("look").textContent);
const RENEW_SECONDS_EARLY = 30;

class Refused extends Error {}

// A message reaches the parent only under the origin that it really has, so no unlisted page hears or is heard.
function tellSite(message) {
  const origin = location.ancestorOrigins?.[0];
  const candidates = look.origins.includes(origin) ? [origin] : look.origins;
  for (const each of candidates) parent.postMessage(message, each);
}

function fromSite(kind, handle) {
  addEventListener("message", ({ source, origin, data }) => {
    if (source === parent && look.origins.includes(origin) && data?.kind === kind) handle(data);
  });
}

const session = {
  token: null,
  endsAt: 0,
  person: undefined,
  visitor: undefined,
  starting: null,
  answer: null,

  get stands() {
    return Date.now() < this.endsAt;
  },

  end() {
    this.endsAt = 0;
  },

  async header() {
    if (!this.stands) await (this.starting ??= this.start().finally(() => (this.starting = null)));
    return { Authorization: `Bearer ${this.token}` };
  },

  async start() {
    const { assertion, visitor, error } = await new Promise((resolve) => {
      this.answer = resolve;
      tellSite({ kind: "who" });
    });
    if (error) throw new Error(error);
    const reply = await fetch("/api/v1/sessions/", {
      method: "POST",
      credentials: "omit",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ embed: document.body.dataset.embed, ...(assertion ? { assertion } : { visitor: visitor ?? this.visitor }) }),
    });
    const body = await reply.json();
    if (reply.status === 401 && assertion) console.warn(`agentdesk: ${body.detail}`);
    if (reply.status === 401) throw new Refused(document.body.dataset.signIn);
    if (reply.status === 429) throw new Refused(body.detail);
    if (!reply.ok) throw new Error(body.detail);
    if (body.visitor) tellSite({ kind: "visitor", visitor: (this.visitor = body.visitor) });
    // Someone else has signed in to the site meanwhile. Nothing that was shown or typed may be sent as theirs.
    if ((this.person ??= body.customer) !== body.customer) return new Promise(() => location.reload());
    [this.token, this.endsAt] = [body.token, Date.now() + (body.expires_in - RENEW_SECONDS_EARLY) * 1000];
  },

  async fetch(address, options = {}) {
    for (const isLastTry of [false, true]) {
      const reply = await fetch(address, { ...options, credentials: "omit", headers: { "HX-Request": "true", ...(await this.header()) } });
      if (reply.status !== 401 || isLastTry) return reply;
      this.end();
    }
  },
};

fromSite("you", (answer) => session.answer?.(answer));
