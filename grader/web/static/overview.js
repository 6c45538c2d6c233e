// The overview came from the server's memory. Put the present figures in its place.
"use strict";

(async () => {
  const [main, note] = [document.getElementById("main"), document.getElementById("checking")];
  try {
    // A hub takes a script's request, even one that only reads, with the token alone.
    const response = await fetch(`${root}?anew=yes`, { redirect: "error", headers: { "X-XSRFToken": token } });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const present = page.getElementById("main");
    const words = (element) => element.textContent.replace(/\s+/g, " ").trim();
    const said = words(present);
    note.remove();
    // Where nothing has changed, the keyboard's focus stays where it is.
    if (said !== words(main)) main.replaceChildren(...present.childNodes);
  } catch {
    note.textContent = "These figures are from the last visit, and could not be checked. Reload the page.";
    note.className = "box warn";
  }
})();
