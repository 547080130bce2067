// Markdown as elements. No string ever becomes markup, so any HTML in it shows as text.
import { Lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChildren, h } from "preact";
import { anchorOf } from "./manual";

/** Where a link leads in the page. Undefined for a file that only the repository has. */
function targetOf(link: string) {
  const page = link.match(/^([\w-]+)\.md(#.*)?$/);
  if (page) return `/docs/${page[1]}${page[2] ?? ""}`;
  return /^(#|https:)/.test(link) ? link : undefined;
}

function all(tokens: Token[] = []): ComponentChildren {
  return tokens.map((token) => one(token as MarkedToken));
}

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "heading":
      return h(`h${token.depth}`, { id: anchorOf(token.text) }, all(token.tokens));
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, all(token.tokens));
    case "list":
      return h(token.ordered ? "ol" : "ul", null, all(token.items));
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "link": {
      const target = targetOf(token.href);
      return target ? (
        <a href={target} rel="noreferrer">
          {all(token.tokens)}
        </a>
      ) : (
        all(token.tokens)
      );
    }
    case "table":
      return (
        <div class="scroll">
          <table>
            <thead>
              <tr>{token.header.map((cell) => h("th", null, all(cell.tokens)))}</tr>
            </thead>
            <tbody>
              {token.rows.map((row) =>
                h(
                  "tr",
                  null,
                  row.map((cell) => h("td", null, all(cell.tokens))),
                ),
              )}
            </tbody>
          </table>
        </div>
      );
    case "text":
      return token.tokens ? all(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "html":
      return token.raw;
    default:
      return null;
  }
}

export function Markdown({ text }: { text: string }) {
  return <>{all(Lexer.lex(text))}</>;
}
