// What the extension and its webviews tell each other.
import type { Action, Command, Node, RepositoryItem, RunView } from "./protocol";
import type { SearchHit, SearchResult, Section } from "./protocol";

export type WhiteboardState = {
  run?: RunView;
  sections: Section[];
  /** At most one of these is open above the sections. */
  node?: Node;
  note?: RepositoryItem;
};

export type WhiteboardMessage =
  | { type: "act"; action: Action }
  | { type: "steer"; run: number; command: Command }
  | { type: "goTo" }
  | { type: "close" };

export type SearchState = {
  /** Counts the searches, so that the view can tell a new one from an old one shown again. */
  serial: number;
  query: string;
  isBusy: boolean;
  result?: SearchResult;
  problem?: string;
};

export type SearchMessage = { type: "search"; query: string } | { type: "insert"; hit: SearchHit };

/** A webview sends this once it listens. */
export type Ready = { type: "ready" };
