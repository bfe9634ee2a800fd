// The link to the engine, and the controls that only a live page has.

const RETRY_MILLISECONDS = 1000;
const MAX_FILE_BYTES = 2_000_000;

class Live {
  controls = { busy: true, question: null };
  #headers = { "X-Token": new URLSearchParams(location.search).get("token") };
  #isCurrent = false; // the page has every record so far
  #linkTrouble = null;
  #commandTrouble = null;

  constructor(history, onChange) {
    Object.assign(this, { history, onChange });
    this.#listenToControls();
    this.#follow();
  }

  show(isAtTheEnd) {
    const { busy, stopping, paused, question, movable, progress, feedback = [], attached } = this.controls;
    const trouble = this.#linkTrouble ?? this.controls.trouble ?? this.#commandTrouble;
    byId("trouble").hidden = !trouble;
    setText(byId("trouble"), trouble);
    for (const id of ["plan", "open"]) byId(id).disabled = busy;
    for (const id of ["pause", "step"]) byId(id).disabled = !busy || stopping || Boolean(question);
    byId("stop").disabled = !busy;
    setText(byId("pause"), paused ? "Run" : "Pause");
    setText(byId("stop"), stopping ? "Stopping…" : "Stop");
    byId("upset").hidden = !movable;
    document.body.classList.toggle("attached", Boolean(attached));
    setText(byId("feedback"), feedback.join("; "));
    this.#showQueue();
    this.#showProgress(progress);
    this.#showQuestion(this.#isCurrent ? question : null, isAtTheEnd);
    const { places } = this.history.head.scene;
    const options = (names) => () => names.map((name) => make("option", { value: name }, name));
    redraw(byId("thing"), movable?.length, options(movable ?? []));
    redraw(byId("place"), places.length, options(places));
  }

  #showQueue() {
    const { queue = [], unlisted = 0, current } = this.controls;
    const row = ({ id, priority, text, state }) => {
      const button = make("button", { type: "button", "aria-label": `Cancel ${text}` }, "Cancel");
      button.onclick = () => this.#send("cancel", { id });
      return make("li", {}, button, make(id === current ? "b" : "span", {}, ` ${id}: ${text} (${state}, priority ${priority})`));
    };
    const more = unlisted ? [make("li", {}, `and ${unlisted} more`)] : [];
    byId("queue").hidden = !queue.length;
    redraw(byId("queue"), JSON.stringify([queue, unlisted, current]), () => [...queue.map(row), ...more]);
  }

  #showProgress(progress) {
    byId("progress").hidden = !progress;
    if (!progress) return;
    const { read, total, seconds_left: left, text } = progress;
    Object.assign(byId("reading"), { hidden: Boolean(text), max: total || 1, value: read });
    setText(byId("progress-text"), text || `The model reads its prompt: about ${Math.ceil(left)} s left`);
  }

  #showOptions(id) {
    const { text, options = [] } = this.history.question;
    const button = (label, answer) => {
      const element = make("button", { type: "button" }, label);
      element.onclick = () => this.#send("answer", { id, text: answer });
      return element;
    };
    setText(byId("asked"), text);
    const buttons = () => [...options.map((option, index) => button(option, String(index + 1))), button("No", "no")];
    redraw(byId("options"), id, options.length ? buttons : () => []);
  }

  #showQuestion(question, isAtTheEnd) {
    const hadFocus = Boolean(document.activeElement.closest(".question"));
    const isNew = question?.id !== this.shownQuestion;
    this.shownQuestion = question?.id;
    byId("approval").hidden = question?.wants !== "approval";
    byId("answer-form").hidden = question?.wants !== "answer";
    // Not the button itself, which a stray Enter would press.
    if (isNew && question) byId(question.wants).focus();
    else if (isNew && hadFocus) byId("summary").focus();
    // Nobody may approve one tree while looking at another.
    for (const id of ["approve", "approve-paused"]) byId(id).disabled = !isAtTheEnd;
    if (question?.wants === "answer") this.#showOptions(question.id);
    if (question?.wants !== "approval") return;
    const { tree, replaces, cause, understood } = this.history.proposal;
    redraw(byId("proposal"), question.id, () =>
      replaces
        ? [make("b", {}, `After ${cause}, the model proposes: `), understood ?? "", beforeAndAfter(replaces.root, tree.root)]
        : [make("b", {}, "Run this on the robot?"), ` ${understood ?? ""} ${cause ?? "Nothing has moved yet."}`],
    );
  }

  async #follow() {
    let version = "";
    for (;;) {
      try {
        const query = new URLSearchParams({ since: this.history.records.length, version });
        const response = await fetch(`/news?${query}`, { headers: this.#headers });
        const news = await response.json();
        if (!response.ok) throw new Error(news.error);
        for (const record of news.records) this.history.add(record);
        const hasNewQuestion = news.controls.question && news.controls.question.id !== this.controls.question?.id;
        [version, this.controls, this.#linkTrouble] = [news.version, news.controls, null];
        this.#isCurrent = this.history.records.length === news.total;
        this.onChange(hasNewQuestion);
      } catch (error) {
        [version, this.#linkTrouble] = ["", `No link to the engine, so the robot may be moving unseen (${error.message}). Trying again…`];
        this.onChange();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
  }

  async #send(command, fields = {}) {
    try {
      const response = await fetch(`/${command}`, { method: "POST", headers: this.#headers, body: JSON.stringify(fields) });
      this.#commandTrouble = (await response.json()).error;
    } catch (error) {
      this.#commandTrouble = `"${command}" did not reach the engine (${error.message}).`;
    }
    this.onChange(["instruct", "open", "step"].includes(command));
  }

  #open(file) {
    if (file.size > MAX_FILE_BYTES) {
      this.#commandTrouble = `${file.name} is over the limit of ${MAX_FILE_BYTES.toLocaleString("en")} bytes.`;
      return this.onChange();
    }
    const reader = new FileReader();
    const content = () => reader.result.split(",").at(-1);
    reader.onload = () => this.#send("open", { name: file.name, content: content(), arguments: byId("arguments").value });
    reader.readAsDataURL(file);
  }

  #listenToControls() {
    const onSubmit = (id, command, fields) => {
      byId(id).onsubmit = (event) => (event.preventDefault(), this.#send(command, fields()));
    };
    onSubmit("task-form", "instruct", () => ({ text: byId("instruction").value }));
    onSubmit("answer-form", "answer", () => ({ id: this.controls.question.id, text: byId("answer").value }));
    onSubmit("move-form", "move", () => ({ thing: byId("thing").value, place: byId("place").value }));
    const decide = (granted, paused) => () => this.#send("decide", { id: this.shownQuestion, granted, paused });
    byId("approve").onclick = decide(true, false);
    byId("approve-paused").onclick = decide(true, true);
    byId("decline").onclick = decide(false, false);
    byId("pause").onclick = () => this.#send("pause", { paused: !this.controls.paused });
    for (const command of ["step", "stop", "fail"]) byId(command).onclick = () => this.#send(command);
    document.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && this.#send("stop"));
    byId("open").onclick = () => byId("file").click();
    byId("file").onchange = ({ target }) => {
      if (target.files.length) this.#open(target.files[0]);
      target.value = "";
    };
  }
}
