// Lean's `\alpha` input, for a text area.
import { AbbreviationProvider, AbbreviationRewriter, Range } from "@leanprover/unicode-input";

const CONFIG = {
  abbreviationCharacter: "\\",
  customTranslations: {},
  eagerReplacementEnabled: true,
};
const provider = new AbbreviationProvider(CONFIG);

/** The one change that turned `before` into `after` and left the caret at its end. */
function difference(before: string, after: string, caret: number) {
  const end = Math.max(0, before.length - (after.length - caret));
  let start = 0;
  while (start < Math.min(end, caret) && before[start] === after[start]) start += 1;
  return { range: new Range(start, end - start), newText: after.slice(start, caret) };
}

/** Gives a function that completes an abbreviation which is still being typed. */
export function expandAbbreviations(field: HTMLTextAreaElement): () => Promise<void> {
  const rewriter = new AbbreviationRewriter(CONFIG, provider, {
    replaceAbbreviations(changes) {
      for (const { range, newText } of changes.toReversed()) {
        const end = range.offset + range.length;
        const caret = field.selectionEnd;
        field.setRangeText(newText, range.offset, end);
        const moved = caret >= end ? caret + newText.length - range.length : caret;
        field.setSelectionRange(moved, moved);
      }
      rewriter.changeInput(changes);
      return Promise.resolve(true);
    },
    selectionMoveMode: () => ({
      kind: "OnlyMoveCursorSelections",
      updateUnchangedSelections: false,
    }),
    collectSelections: () => [new Range(field.selectionEnd, 0)],
    setSelections: ([caret]) => caret && field.setSelectionRange(caret.offset, caret.offset),
  });
  let before = field.value;
  field.addEventListener("beforeinput", () => (before = field.value));
  field.addEventListener("input", () => {
    rewriter.changeInput([difference(before, field.value, field.selectionEnd)]);
    void rewriter.triggerAbbreviationReplacement();
  });
  return () => rewriter.replaceAllTrackedAbbreviations();
}
