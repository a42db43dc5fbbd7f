// Runs in VS Code's window. `window.times` gives the milliseconds from the next click or key until
// the page has laid out each of `sights`: a selector, and the text that such an element starts with.

(sights) => {
  const PATIENCE_MS = 30000;
  const { promise, resolve, reject } = Promise.withResolvers();
  const [times, listening] = [{}, new AbortController()];
  let began;
  // A click counts from its release, as the time that the button is held is the driver's.
  for (const type of ["pointerup", "keydown"]) {
    const options = { capture: true, signal: listening.signal };
    window.addEventListener(type, (event) => (began ??= event.timeStamp), options);
  }
  const shows = ([selector, text]) =>
    [...document.querySelectorAll(selector)].some(
      (element) => element.textContent.startsWith(text) && element.offsetHeight > 0,
    );
  const observer = new MutationObserver(() => {
    for (const [name, sight] of Object.entries(sights)) {
      if (began && !(name in times) && shows(sight)) times[name] = performance.now() - began;
    }
    if (Object.keys(times).length < Object.keys(sights).length) return;
    observer.disconnect();
    listening.abort();
    resolve(times);
  });
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  observer.observe(document.body, everything);
  setTimeout(() => reject(new Error(`Saw only ${JSON.stringify(times)}`)), PATIENCE_MS);
  window.times = promise;
};
