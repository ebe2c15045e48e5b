// The live view. One frame is under way at a time, so a slow machine drops frames and never lags.
import { $, element, percent } from "./shared.js";

const COLOURS = ["#2fd6a1", "#ff8c28", "#50a0ff", "#f05aaa", "#be82ff", "#e6c828"];
const ADVICE = {
  NotAllowedError: "Allow the camera for this page in the address bar, then try again.",
  NotFoundError: "No camera was found. Plug one in, then try again.",
  NotReadableError: "The camera is busy. Close other programs that use it, then try again.",
};

const video = $("camera");
const overlay = $("overlay");
const grab = document.createElement("canvas");
let socket, bones, onTakeEnd;
let sentAt = 0;
let delay = 0;

export async function startCamera(layoutBones) {
  bones = layoutBones;
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480 } });
    await video.play();
  } catch (error) {
    $("camera-note").textContent = ADVICE[error.name] ?? error.message;
    return false;
  }
  const shrink = Math.min(1, 960 / Math.max(video.videoWidth, video.videoHeight));
  grab.width = overlay.width = Math.round(video.videoWidth * shrink);
  grab.height = overlay.height = Math.round(video.videoHeight * shrink);
  $("invitation").hidden = true;
  connect();
  return true;
}

export function connect() {
  if (!video.srcObject) return;
  if (socket) {
    socket.onclose = socket.onmessage = null;
    socket.close();
  }
  onTakeEnd?.("The take was interrupted.");
  const own = (socket = new WebSocket(`ws://${location.host}/api/live?model=${$("model").value}`));
  own.onopen = () => sendFrame(own);
  own.onclose = () => {
    $("label").textContent = "Reconnecting…";
    setTimeout(() => own === socket && connect(), 1000);
  };
  own.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (!message.people) return onTakeEnd?.(message.error);
    delay += 0.1 * (performance.now() - sentAt - delay);
    show(message.people);
    setTimeout(() => sendFrame(own), sentAt + 33 - performance.now());
  };
}

// Resolves to what went wrong, or to nothing once the take is saved.
export function recordTake(action, seconds) {
  if (socket.readyState !== WebSocket.OPEN) return Promise.resolve("The studio is not connected.");
  socket.send(JSON.stringify({ action, seconds }));
  return new Promise((resolve) => (onTakeEnd = resolve));
}

function sendFrame(target) {
  sentAt = performance.now();
  grab.getContext("2d").drawImage(video, 0, 0, grab.width, grab.height);
  // Unlike toBlob, this does not wait for the browser to be idle.
  const jpeg = atob(grab.toDataURL("image/jpeg", 0.85).split(",")[1]);
  if (target.readyState === WebSocket.OPEN) target.send(Uint8Array.from(jpeg, (c) => c.charCodeAt(0)));
}

function show(people) {
  const pen = overlay.getContext("2d");
  pen.clearRect(0, 0, overlay.width, overlay.height);
  people.forEach((person) => draw(pen, person));
  const [first] = people;
  $("label").textContent = first ? (first.label ?? "…") : "Nobody in view";
  $("rate").textContent = `${Math.round(delay)} ms a frame`;
  const scores = Object.entries(first?.scores ?? {}).sort((a, b) => b[1] - a[1]);
  const rows = scores.slice(0, 3).map(([label, value]) =>
    element("div", {}, element("span", {}, label), element("progress", { value }), element("small", {}, percent(value))),
  );
  $("scores").replaceChildren(...rows);
}

function draw(pen, person) {
  // The picture is shown as in a mirror; the text must not be.
  const joints = person.joints.map((point) => point && [overlay.width - point[0], point[1]]);
  const seen = joints.filter(Boolean);
  if (!seen.length) return;
  const colour = COLOURS[(person.id - 1) % COLOURS.length];
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 3, lineCap: "round" });
  pen.font = "600 16px CJK, system-ui, sans-serif";
  pen.beginPath();
  for (const [a, b] of bones.filter(([a, b]) => joints[a] && joints[b])) {
    pen.moveTo(...joints[a]);
    pen.lineTo(...joints[b]);
  }
  pen.stroke();
  const text = `${person.id}  ${person.label ?? ""}`.trim();
  const width = pen.measureText(text).width + 20;
  const middle = seen.reduce((sum, [x]) => sum + x, 0) / seen.length;
  const x = Math.max(0, Math.min(middle - width / 2, overlay.width - width));
  const y = Math.max(0, Math.min(...seen.map((joint) => joint[1])) - 64);
  pen.beginPath();
  pen.roundRect(x, y, width, 28, 8);
  pen.fill();
  pen.fillStyle = "#12141a";
  pen.fillText(text, x + 10, y + 20);
}
