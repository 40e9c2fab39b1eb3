import { isUtf8 } from 'node:buffer';

/** Text in which different bytes look different: a BOM is kept, and what is not UTF-8 is escaped as `\xe9`. */
export function decodeOrEscape(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[\x80-\xff]+/g, (run) => {
    const part = Buffer.from(run, 'latin1');
    return isUtf8(part) ? part.toString() : part.toString('hex').replace(/../g, '\\x$&');
  });
}
