// The link to the engine: its news, and the page's commands.

const RETRY_MILLISECONDS = 1000;

export class Link {
  controls = { busy: true, question: null };
  mostRecords = 20_000; // that the page keeps
  isCurrent = false; // the page has every record so far
  loss = null; // why there is no link
  trouble = null; // with the last command
  #headers = { "X-Token": new URLSearchParams(location.search).get("token") };

  constructor(history, onChange) {
    Object.assign(this, { history, onChange });
    this.#follow();
  }

  // Returns the reply, or throws with the engine's message.
  async ask(command, fields = {}) {
    let reply;
    try {
      const response = await fetch(`/${command}`, {
        method: "POST",
        headers: this.#headers,
        body: JSON.stringify(fields),
      });
      reply = await response.json();
    } catch (error) {
      throw new Error(`"${command}" did not reach the engine (${error.message}).`);
    }
    if (reply.error) throw new Error(reply.error);
    return reply;
  }

  // Returns the reply, or null once the trouble is on the page.
  async send(command, fields) {
    this.complain(null); // now, since an earlier command may fail before this one returns
    try {
      return await this.ask(command, fields);
    } catch (error) {
      this.complain(error.message);
      return null;
    }
  }

  complain(trouble) {
    this.trouble = trouble;
    this.onChange();
  }

  async #follow() {
    let version = "";
    for (;;) {
      try {
        const query = new URLSearchParams({ since: this.history.end, version });
        const response = await fetch(`/news?${query}`, { headers: this.#headers });
        const news = await response.json();
        if (!response.ok) throw new Error(news.error);
        if (news.prelude) this.history.startAt(news.first, news.prelude);
        for (const record of news.records) this.history.add(record);
        this.history.trim(this.mostRecords);
        [version, this.controls, this.loss] = [news.version, news.controls, null];
        this.isCurrent = this.history.end === news.total;
        this.onChange();
      } catch (error) {
        [version, this.loss] = ["", error.message];
        this.onChange();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
  }
}
