// Sends files one request each, so that progress is real and one refusal does not stop the rest.
document.addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("upload");
  const [bar, report, problems] = ["progress", "[role=status]", ".errorlist"].map((part) => form.querySelector(part));
  let queue = Promise.resolve();

  function send(file, readers, onProgress) {
    if (file.size > Number(form.dataset.mostBytes)) return Promise.resolve("It is larger than the limit.");
    const body = new FormData();
    for (const [name, value] of readers) body.append(name, value);
    body.append("file", file);
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("X-CSRFToken", form.elements.csrfmiddlewaretoken.value);
    request.setRequestHeader("HX-Request", "true");
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    return new Promise((resolve) => {
      request.onerror = () => resolve("It could not be sent. A folder cannot be dropped; its files can.");
      request.onload = () => {
        if (request.status === 401) return location.reload();
        const isPlain = request.getResponseHeader("Content-Type")?.startsWith("text/plain");
        resolve(request.status === 204 ? "" : isPlain ? request.responseText : "The server refused it. Reload the page and try again.");
      };
      request.send(body);
    });
  }

  async function sendAll(files, readers) {
    let sent = 0;
    bar.hidden = false;
    problems.replaceChildren();
    for (const [place, file] of files.entries()) {
      report.textContent = `Sending ${place + 1} of ${files.length}: ${file.name}`;
      const problem = await send(file, readers, (share) => (bar.value = (place + share) / files.length));
      if (problem) problems.append(Object.assign(document.createElement("li"), { textContent: `${file.name}: ${problem}` }));
      else sent += 1;
      document.body.dispatchEvent(new Event("live:knowledge"));
    }
    bar.hidden = true;
    report.textContent = `Sent ${sent} of ${files.length}.`;
  }

  function enqueue(list) {
    const files = [...list];
    // The readers are those chosen now, and stay chosen, so that the next file is not open by surprise.
    const readers = [...new FormData(form)].filter(([name]) => name !== "file");
    queue = queue.then(() => sendAll(files, readers));
    form.elements.file.value = "";
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    enqueue(form.elements.file.files);
  });
  form.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  form.addEventListener("dragleave", () => form.classList.remove("over"));
  form.addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("over");
    enqueue(event.dataTransfer.files);
  });
});
