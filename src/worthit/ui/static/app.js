// Every page works without this script. It keeps running work fresh, and adds one shortcut.

const POLL_MS = 2000;

// `data-live` names where an element's new content is: a fragment, or for <main> the whole page.
// For a fragment the server answers 204 when the work has ended, and then the whole page has more to show.
async function follow(element) {
  const began = performance.now();
  if (!document.hidden) {
    const response = await fetch(element.dataset.live).catch(() => null);
    if (response?.status === 204) return location.reload();
    const html = response?.ok && (await response.text().catch(() => null));
    if (html) {
      const page = new DOMParser().parseFromString(html, "text/html");
      if (element.matches("main")) patch(element, page.querySelector("main"));
      else patchChildren(element, page.body);
    } else {
      element.querySelector("progress + p").textContent = "No update: worthit is busy or has stopped. Trying again…";
    }
  }
  // A large run's page is slow to make, and must not take the processor from the run.
  if (element.dataset.live) setTimeout(follow, Math.max(POLL_MS, 4 * (performance.now() - began)), element);
}

// Changes only what differs, so that the focus, typed text and scroll positions stay.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName || !(node instanceof Element)) return node.replaceWith(fresh);
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  patchChildren(node, fresh);
}

function patchChildren(node, fresh) {
  const [children, freshChildren] = [[...node.childNodes], [...fresh.childNodes]];
  freshChildren.forEach((child, n) => (n < children.length ? patch(children[n], child) : node.append(child)));
  for (const child of children.slice(freshChildren.length)) child.remove();
}

for (const element of document.querySelectorAll("[data-live]")) setTimeout(follow, POLL_MS, element);

document.querySelector("#query")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});

// Back shows a page as it was left, which is with the next query typed above this one's result.
addEventListener("pageshow", (event) => event.persisted && document.querySelector("#console")?.reset());
