// The keys of the labelling page, which also stores a mark without a reload. It builds on app.js.

const sheet = document.querySelector(".labelling");
const questions = [...sheet.querySelectorAll(".question")];
const nextTask = document.querySelector("#next-task");
const marked = new Set(questions.filter(isStored)); // In the order of marking, and with those that are on their way.
let current = null;
let sending = Promise.resolve();

function isStored(question) {
  return Boolean(question.querySelector("[aria-pressed=true]"));
}

function choose(question) {
  current?.classList.remove("current");
  current = question;
  current?.classList.add("current");
}

// With no question, the link to the next task gets the focus.
function goTo(question) {
  const card = question?.closest(".card");
  if (card && card !== current?.closest(".card")) card.scrollIntoView({ block: "nearest" });
  choose(question);
  (question?.querySelector("fieldset") ?? nextTask).focus({ preventScroll: true });
  question?.scrollIntoView({ block: "nearest" });
}

function openAfter(question) {
  const place = questions.indexOf(question);
  return [...questions.slice(place + 1), ...questions].find((it) => !marked.has(it));
}

// The focus moves on at once, and the marks follow in order, so that no key of a fast typist is lost.
function mark(question, choice) {
  marked.delete(question);
  if (choice !== "undo") marked.add(question);
  goTo(choice === "undo" ? question : openAfter(question));
  sending = sending.then(() => send(question, choice));
}

async function send(question, choice) {
  const body = new URLSearchParams([...new FormData(question), ["choice", choice], ["is_scripted", "true"]]);
  const response = await fetch(question.action, { method: "POST", body, keepalive: true }).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text().catch(() => "")) ?? "", "text/html");
  const problem = question.querySelector(".problem");
  if (response?.ok) {
    problem.textContent = "";
    patchChildren(question.querySelector(".marks"), page.body);
    if (!current) question.scrollIntoView({ block: "nearest" }); // The last vote is read before the next task.
    return showProgress();
  }
  const cause = (page.querySelector("main p") ?? page.body).textContent.trim() || "worthit does not answer.";
  problem.textContent = `That was not stored. ${cause}`;
  if (isStored(question)) marked.add(question);
  else marked.delete(question);
  goTo(question);
}

function showProgress() {
  const shown = document.querySelector(".labelled");
  const count = Number(shown.dataset.others) + questions.every(isStored);
  shown.querySelector("progress").value = count;
  shown.querySelector("span").textContent = count.toLocaleString("en");
}

async function showNeeded(element) {
  const response = await fetch(element.dataset.needed).catch(() => null);
  if (response?.ok) element.textContent = (await response.text()).trim() || "\u00a0";
}

// A mark that fails while the page waits keeps it here, so that the failure is seen.
async function leave(link) {
  const problems = () => sheet.querySelectorAll(".problem:not(:empty)").length;
  const before = problems();
  await sending;
  if (problems() <= before) location.assign(link.href);
}

function press(key) {
  const place = current ? questions.indexOf(current) : questions.length;
  const shortcut = `[aria-keyshortcuts="${CSS.escape(key)}"]`;
  const link = sheet.querySelector(`a${shortcut}`);
  const button = current?.querySelector(shortcut);
  const undone = marked.has(current) ? current : [...marked].at(-1);
  if (key === "j") goTo(questions[place + 1]);
  else if (key === "k") goTo(questions[Math.max(0, place - 1)]);
  else if (key === "u") undone && mark(undone, "undo");
  else if (link) leave(link);
  else if (button) mark(current, button.value);
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  const isHere = sheet.contains(event.target) || event.target === document.body;
  if (isPlain && isHere && press(event.key.toLowerCase())) event.preventDefault();
});

sheet.addEventListener("submit", (event) => {
  event.preventDefault();
  mark(event.target, event.submitter.value);
});

sheet.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  leave(link);
});

sheet.addEventListener("focusin", (event) => {
  const question = event.target.closest(".question");
  if (question) choose(question);
});

// Ranking a large run takes seconds, so someone who only pages through the tasks does not ask for it.
for (const element of document.querySelectorAll("[data-needed]")) setTimeout(showNeeded, POLL_MS, element);

// A reload, or the browser's Back, then shows this task, also once it is labelled.
history.replaceState(null, "", sheet.dataset.address);
choose(openAfter(null) ?? questions[0]);
current.querySelector("fieldset").focus({ preventScroll: true });
