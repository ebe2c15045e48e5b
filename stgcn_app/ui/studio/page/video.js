// A dropped video and its timeline.
import { $, api, element, percent } from "./shared.js";

const player = $("player");
let latest;

export function acceptVideos(maxMegabytes) {
  $("limit").textContent = `Up to ${maxMegabytes} MB`;
  $("picker").onchange = ({ target }) => {
    classify(target.files[0], maxMegabytes);
    target.value = "";
  };
  document.ondragover = document.ondragleave = document.ondrop = (event) => {
    event.preventDefault();
    $("drop").classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") classify(event.dataTransfer.files[0], maxMegabytes);
  };
  player.onerror = () => ($("file-note").textContent = "This browser cannot play the video, but its timeline is here.");
}

async function classify(file, maxMegabytes) {
  if (!file) return;
  latest = file;
  $("analysis").hidden = true;
  $("file-note").textContent = `Reading ${file.name}…`;
  try {
    if (file.size > maxMegabytes * 1e6) throw new Error(`The limit is ${maxMegabytes} MB.`);
    const result = await api("classify", { model: $("model").value, name: file.name }, { method: "POST", body: file });
    if (file === latest) show(file, result);
  } catch (error) {
    if (file === latest) $("file-note").textContent = `${file.name}: ${error.message}`;
  }
}

function show(file, { label, score, duration, people, warning }) {
  const share = (seconds) => `${(100 * seconds) / duration}%`;
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(file);
  player.ontimeupdate = () => $("timeline").style.setProperty("--now", share(player.currentTime));
  $("file-note").textContent = warning ?? "";
  $("verdict").textContent = `${file.name}: ${label === null ? "nobody seen" : `${label} (${percent(score)})`}`;
  const block = (segment) => {
    const title = `${segment.label} (${percent(segment.score)}), ${segment.start} to ${segment.end} s`;
    const button = element("button", { title, onclick: () => (player.currentTime = segment.start) }, segment.label);
    const hue = [...segment.label].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
    const place = { left: share(segment.start), width: share(segment.end - segment.start) };
    Object.assign(button.style, place, { background: `hsl(${hue} ${segment.label === "unknown" ? 0 : 65}% 72%)` });
    return button;
  };
  const lanes = people.flatMap(({ id, segments }) => [
    element("small", {}, `Person ${id}`),
    element("div", { className: "lane" }, ...segments.map(block)),
  ]);
  $("timeline").replaceChildren(...lanes);
  $("analysis").hidden = false;
  $("analysis").scrollIntoView({ block: "nearest" });
}
