import { type ComponentChild, render } from "preact";

import type { Ready, SearchMessage, WhiteboardMessage } from "../messages";

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

const api = acquireVsCodeApi();

export function send(message: WhiteboardMessage | SearchMessage | Ready) {
  api.postMessage(message);
}

/** Draws each state that the extension sends. */
export function mount<State>(draw: (state: State) => ComponentChild) {
  const root = document.body.appendChild(document.createElement("main"));
  addEventListener("message", ({ data }: MessageEvent<State>) => render(draw(data), root));
  send({ type: "ready" });
}
