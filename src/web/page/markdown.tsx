// Markdown becomes elements without ever being HTML. Nothing that a model writes can load, link or run.
import { Lexer, type MarkedToken, type Token } from 'marked';
import type { ComponentChild, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { visible } from '../../../workflows/protocol/text.ts';
import { Verbatim } from './parts.tsx';

/** Parsing can take time that grows with the square of the length. */
const MAX_PARSED = 20_000;

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => {
    try {
      if (text.length <= MAX_PARSED) return <div class="prose">{renderTokens(Lexer.lex(visible(text)))}</div>;
    } catch {
      // Nested too deeply to parse.
    }
    return <Verbatim text={text} />;
  }, [text]);
}

function renderTokens(tokens: Token[]): ComponentChild[] {
  return (tokens as MarkedToken[]).map(renderToken);
}

function renderToken(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case 'paragraph':
      return <p>{renderTokens(token.tokens)}</p>;
    case 'heading':
      return <h3>{renderTokens(token.tokens)}</h3>;
    case 'blockquote':
      return <blockquote>{renderTokens(token.tokens)}</blockquote>;
    case 'code':
      // The language is shown, so that nothing in a plan is hidden from the person who approves it.
      return <pre data-language={token.lang}>{token.text}</pre>;
    case 'list': {
      const items = token.items.map(({ task, checked, tokens }) => (
        <li class={task ? 'task' : undefined}>
          {task && (
            <span class={checked ? 'good' : undefined} role="img" aria-label={checked ? 'done' : 'not done'}>
              {checked ? '☑' : '☐'}
            </span>
          )}
          {renderTokens(tokens)}
        </li>
      ));
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'table':
      return (
        <table tabIndex={0}>
          <tr>
            {token.header.map((cell) => (
              <th>{renderTokens(cell.tokens)}</th>
            ))}
          </tr>
          {token.rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td>{renderTokens(cell.tokens)}</td>
              ))}
            </tr>
          ))}
        </table>
      );
    case 'strong':
      return <strong>{renderTokens(token.tokens)}</strong>;
    case 'em':
      return <em>{renderTokens(token.tokens)}</em>;
    case 'del':
      return <del>{renderTokens(token.tokens)}</del>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'link':
      return token.text === token.href ? token.href : [renderTokens(token.tokens), ` (${token.href})`];
    case 'text':
      return token.tokens ? renderTokens(token.tokens) : token.text;
    case 'escape':
      return token.text;
    case 'br':
      return <br />;
    case 'hr':
      return <hr />;
    default:
      return token.raw;
  }
}
