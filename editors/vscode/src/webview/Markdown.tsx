// Untrusted Markdown becomes elements from a fixed list, with no attribute of its choosing.
import math from "@vscode/markdown-it-katex";
import katex from "katex";
import markdownIt from "markdown-it";
import { type ComponentChild, h } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";

// Without these rules HTML, images and links stay the text that they were written as.
const parser = markdownIt({ html: false })
  .disable(["link", "image", "autolink", "reference"])
  .use(math);

type Token = ReturnType<typeof parser.parse>[number];

const CONTAINERS = /^(p|em|strong|s|blockquote|ul|ol|li|table|thead|tbody|tr|th|td)$/;

function Formula({ tex, isBlock }: { tex: string; isBlock: boolean }) {
  const element = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (!element.current) return;
    try {
      const limits = { trust: false, maxSize: 10, maxExpand: 500, strict: false };
      katex.render(tex, element.current, { displayMode: isBlock, ...limits });
    } catch {
      element.current.textContent = `$${tex}$`;
    }
  }, [tex, isBlock]);
  return <span ref={element} />;
}

export function Code({ text }: { text: string }) {
  return <pre>{text.trimEnd()}</pre>;
}

function leaf({ type, content, children }: Token): ComponentChild {
  if (type.startsWith("math_")) return <Formula tex={content} isBlock={type !== "math_inline"} />;
  switch (type) {
    case "inline":
      return elements(children ?? []);
    case "code_inline":
      return <code>{content}</code>;
    case "code_block":
    case "fence":
      return <Code text={content} />;
    case "softbreak":
      return "\n";
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return content;
  }
}

function container(token: Token, children: ComponentChild[]): ComponentChild {
  // A model's headings rank below the whiteboard's own, which say what Lean has checked.
  if (token.type === "heading_open") return <h4>{children}</h4>;
  if (token.tag === "ol") return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
  return CONTAINERS.test(token.tag) && !token.hidden ? h(token.tag, null, children) : children;
}

function elements(tokens: Token[]): ComponentChild[] {
  const rest = tokens.values();
  const untilClose = (): ComponentChild[] => {
    const children = [];
    for (let token; (token = rest.next().value) && token.nesting >= 0;) {
      children.push(token.nesting > 0 ? container(token, untilClose()) : leaf(token));
    }
    return children;
  };
  return untilClose();
}

export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="markdown">{elements(parser.parse(text, {}))}</div>, [text]);
}
