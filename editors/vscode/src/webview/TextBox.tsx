import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { expandAbbreviations } from "./abbreviations";

type Props = {
  /** The text lives in the element, so that no redraw can disturb it. */
  field: RefObject<HTMLTextAreaElement | null>;
  label: string;
  placeholder: string;
  button: string;
  onSubmit: (text: string) => void;
};

/** Takes Lean's abbreviations. Enter submits, and Shift+Enter starts a line. */
export function TextBox({ field, label, placeholder, button, onSubmit }: Props) {
  const complete = useRef<() => Promise<void>>(undefined);
  useLayoutEffect(() => {
    if (field.current) complete.current = expandAbbreviations(field.current);
  }, [field]);

  async function submit() {
    await complete.current?.();
    onSubmit(field.current?.value.trim() ?? "");
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void submit();
  }

  return (
    <div class="text-box">
      <textarea
        ref={field}
        rows={1}
        aria-label={label}
        placeholder={placeholder}
        spellcheck={false}
        onKeyDown={onKeyDown}
      />
      <button onClick={() => void submit()}>{button}</button>
    </div>
  );
}
