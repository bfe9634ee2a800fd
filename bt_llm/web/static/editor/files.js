// Opening and saving files, which the browser does and the engine reads and writes.

import { byId, make } from "../dom.js";

const MAX_FILE_BYTES = 2_000_000;
const SUFFIXES = { json: "json", xml: "xml", svg: "svg", mermaid: "mmd", dot: "dot", text: "txt" };

// Returns the engine's reading of the file, or null.
export async function upload(link, file) {
  if (file.size > MAX_FILE_BYTES) {
    return link.complain(
      `${file.name} is over the limit of ${MAX_FILE_BYTES.toLocaleString("en")} bytes.`,
    );
  }
  const reader = new FileReader();
  await new Promise((resolve) => Object.assign(reader, { onloadend: resolve }).readAsDataURL(file));
  const reply = await link.send("open", {
    name: file.name,
    content: reader.result?.split(",").at(-1) ?? "",
  });
  if (reply?.tree) byId("file-name").value = file.name.replace(/\.\w+$/, "");
  return reply;
}

// Returns what the format cannot express.
export async function download(link, tree, format) {
  const reply = await link.send("export", { tree, format });
  if (!reply) return [];
  const href = URL.createObjectURL(new Blob([reply.text], { type: "application/octet-stream" }));
  make("a", { href, download: `${byId("file-name").value.trim() || "tree"}.${SUFFIXES[format]}` })
    .click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return reply.caveats;
}
